import type { StackResourceSummary } from "@aws-sdk/client-cloudformation";
import type { Report } from "../diagnostics/report.js";
import { MASK } from "../documents/secret-mask.js";
import { childMapping, fromJson, type Mapping, mapping } from "../documents/value.js";
import { isNoEcho } from "../templates/template.js";
import type { Connection } from "./aws/connection.js";
import { type DeployedStack, findStack, live, maskedOutputs, studyDeployed } from "./deployed.js";
import { settledStack } from "./recovery.js";
import type { Secrets } from "./secrets.js";

const READY = /^(CREATE|UPDATE|IMPORT|UPDATE_ROLLBACK)_COMPLETE$/;

/** The deployed stack as a pipeline's observed State. `within` are the logical IDs that lead to a nested one. */
export async function observeStack(
  aws: Connection,
  within: readonly string[],
  secrets: Secrets,
  report: Report,
): Promise<Mapping> {
  let stack = await settledStack(aws, undefined, false, report);
  for (const id of within) {
    const nested = stack && (await listResources(aws, stack)).find(({ LogicalResourceId }) => LogicalResourceId === id);
    stack = nested?.PhysicalResourceId ? await findStack(aws, nested.PhysicalResourceId) : undefined;
  }
  if (stack === undefined || !live(stack)) return new Map();
  const [template, summaries] = await Promise.all([studyDeployed(aws, stack, secrets), listResources(aws, stack)]);
  const entries = summaries.map(({ LogicalResourceId = "", ResourceType, PhysicalResourceId, ResourceStatus = "" }) => {
    const live = mapping({
      Type: ResourceType,
      PhysicalResourceId: PhysicalResourceId && secrets.mask(PhysicalResourceId),
      ResourceStatus,
    });
    const resource = new Map([...childMapping(template?.get("Resources"), LogicalResourceId), ...live]);
    return [
      LogicalResourceId,
      mapping({ resource, ready: READY.test(ResourceStatus) ? "READY_TRUE" : "READY_FALSE" }),
    ] as const;
  });
  const resource = mapping({
    StackName: stack.name,
    StackStatus: stack.status,
    Parameters: new Map(
      Array.from(stack.parameters, ([name, value]) => [
        name,
        template && isNoEcho(template, name) ? MASK : secrets.mask(value),
      ]),
    ),
    Outputs: fromJson(maskedOutputs(stack, template, secrets)),
    Tags: new Map(stack.tags),
  });
  entries.sort(([left], [right]) => (left < right ? -1 : 1));
  return mapping({ composite: mapping({ resource }), resources: entries.length > 0 ? new Map(entries) : undefined });
}

async function listResources(aws: Connection, { id }: DeployedStack): Promise<StackResourceSummary[]> {
  const found: StackResourceSummary[] = [];
  for await (const page of aws.pages("listStackResources", { StackName: id }))
    found.push(...(page.StackResourceSummaries ?? []));
  return found.filter(({ ResourceStatus }) => ResourceStatus !== "DELETE_COMPLETE");
}
