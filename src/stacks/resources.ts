import { Report } from "../diagnostics/report.js";
import { child, type Mapping } from "../documents/value.js";
import { deployedResources } from "../templates/deployed-resources.js";
import type { Connection } from "./aws/connection.js";
import { readTemplate } from "./deployed.js";
import { STACK_TYPE } from "./events.js";
import { DATA_TYPES } from "./plan/data-types.js";

interface DeployedResource {
  readonly logicalId: string;
  readonly type: string;
  readonly physicalId: string | undefined;
  readonly status: string;
  readonly driftStatus?: string | undefined;
}

/** The resources of one stack, except those that have been deleted. */
export async function listResources(aws: Connection, stackId: string): Promise<DeployedResource[]> {
  const found: DeployedResource[] = [];
  for await (const { StackResourceSummaries = [] } of aws.pages("listStackResources", { StackName: stackId })) {
    for (const one of StackResourceSummaries) {
      found.push({
        logicalId: one.LogicalResourceId ?? "",
        type: one.ResourceType ?? "",
        physicalId: one.PhysicalResourceId || undefined,
        status: one.ResourceStatus ?? "",
        driftStatus: one.DriftInformation?.StackResourceDriftStatus,
      });
    }
  }
  return found.filter(({ status }) => status !== "DELETE_COMPLETE");
}

/** A resource, and what deleting its stack would do to it. */
interface StackContent {
  /** In a nested stack, `Parent/Child`. */
  readonly logicalId: string;
  readonly type: string;
  readonly holdsData: boolean;
  /** Its `DeletionPolicy`, or that of a retained stack around it. */
  readonly policy: string;
}

/** Every resource of a stack and its nested stacks. A nested stack that cannot be read counts as holding data. */
export async function listContents(aws: Connection, stackId: string, prefix = ""): Promise<StackContent[]> {
  // The processed template is read, because it has the DeletionPolicy of resources that transforms generate.
  const [listed, template] = await Promise.all([listResources(aws, stackId), readTemplate(aws, stackId, "Processed")]);
  const definitions: Mapping = template === undefined ? new Map() : deployedResources(template);
  const contents: StackContent[] = [];
  for (const { logicalId: id, type, physicalId, status } of withUnnamed(listed, definitions)) {
    if (status === "DELETE_SKIPPED" || (status === "CREATE_FAILED" && physicalId === undefined)) continue;
    const written = child(definitions.get(id), "DeletionPolicy");
    const [logicalId, policy] = [prefix + id, typeof written === "string" ? written : "Delete"];
    const inside =
      type === STACK_TYPE && physicalId !== undefined
        ? ((await new Report().attempt(() => listContents(aws, physicalId, `${logicalId}/`))) ?? [])
        : [];
    contents.push({ logicalId, type, policy, holdsData: DATA_TYPES.has(type) && inside.length === 0 });
    contents.push(
      ...inside.map((one) => (policy.startsWith("Retain") && one.policy !== "Retain" ? { ...one, policy } : one)),
    );
  }
  return contents;
}

/**
 * An emulator lists a resource of an unsupported type without an ID or a type, so those are taken from the template.
 */
function withUnnamed(listed: readonly DeployedResource[], definitions: Mapping): DeployedResource[] {
  const named = new Map(listed.filter(({ type }) => type !== "").map((one) => [one.logicalId, one]));
  for (const [logicalId, definition] of named.size < listed.length ? definitions : []) {
    const type = String(child(definition, "Type"));
    if (!named.has(logicalId)) named.set(logicalId, { logicalId, type, physicalId: undefined, status: "" });
  }
  return [...named.values()];
}
