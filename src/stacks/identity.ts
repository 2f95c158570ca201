import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import type { StackSummary } from "@aws-sdk/client-cloudformation";
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { Report } from "../diagnostics/report.js";
import { child, childMapping, type Mapping } from "../documents/value.js";
import type { StackEntry } from "../host/manifest/entries.js";
import type { Workspace } from "../host/project.js";
import { deployedResources } from "../templates/deployed-resources.js";
import { defaultStackName, stackNameOf } from "../templates/facts.js";
import { findDocuments, peekAtTemplate } from "../templates/neighbours.js";
import type { Connection } from "./aws/connection.js";
import { AwsFailure } from "./aws/requests.js";
import { readTemplate } from "./deployed.js";
import type { StackPlan } from "./plan/model.js";
import type { PlanInputs } from "./plan/planner.js";
import { type Guard, isAllowed } from "./steps/guard.js";

const LIVE = [
  "CREATE_COMPLETE",
  "UPDATE_COMPLETE",
  "UPDATE_IN_PROGRESS",
  "UPDATE_FAILED",
  "UPDATE_ROLLBACK_COMPLETE",
  "UPDATE_ROLLBACK_FAILED",
  "IMPORT_COMPLETE",
  "IMPORT_ROLLBACK_COMPLETE",
] as const;

interface IdentityContext extends Pick<PlanInputs, "prepared" | "readTemplate"> {
  readonly guard: Guard;
  readonly workspace: Workspace;
}

/**
 * Errors for a default stack name that seems to mean the wrong stack. The name comes from the file's name or the
 * entry's key, so two files can share one, and renaming a key changes it.
 */
export async function checkStackIdentity(
  aws: Connection,
  plan: StackPlan,
  context: IdentityContext,
  report: Report,
): Promise<Diagnostic[]> {
  const { subject, hasDefaultName } = aws.target;
  if (!hasDefaultName || subject === undefined) return [];
  if (typeof subject === "string") return anotherTemplatesStack(aws, subject, plan, context);
  return plan.action === "create" ? renamedKey(aws, subject, context, report) : [];
}

/**
 * Refuses a plan that would remove another template's resources. Templates with one file name share a default stack.
 */
async function anotherTemplatesStack(
  aws: Connection,
  file: string,
  plan: StackPlan,
  context: IdentityContext,
): Promise<Diagnostic[]> {
  const { guard, prepared, workspace } = context;
  const removed = plan.changes
    .filter(({ action, logicalId }) => action === "remove" && !logicalId.includes("/"))
    .map(({ logicalId }) => logicalId);
  if (removed.every((id) => isAllowed(id, guard.allowed))) return [];
  const refusal = (cause: string): Diagnostic[] => [
    {
      severity: "error",
      code: "wrong-stack",
      message: `${cause} Applying ${file} would remove ${removed.join(", ")} from it.`,
      file,
      hint: `Give this template a stack of its own with --stack-name or, if ${plan.stack} is its stack, pass --stack-name ${plan.stack}.`,
    },
  ];
  for (const other of await filesNamed(plan.stack, file, aws, workspace)) {
    const resources = await writtenResources(other, workspace);
    if (removed.some((id) => resources.has(id))) return refusal(`${other} has the stack name ${plan.stack} too.`);
  }
  const deployed = [...deployedResources((await context.readTemplate()) ?? new Map()).keys()];
  const wanted = deployedResources(prepared.template);
  const isForeign = deployed.length > 1 && !deployed.some((id) => wanted.has(id));
  return isForeign ? refusal(`The stack ${plan.stack} has no resource in common with this template.`) : [];
}

/**
 * Refuses to delete a stack with resources that only another template of the same file name defines. `delete` has no
 * plan, so the files are compared as written.
 */
export async function anotherTemplatesResources(
  aws: Connection,
  logicalIds: readonly string[],
  workspace: Workspace,
): Promise<Diagnostic[]> {
  const { subject: file, hasDefaultName, stackName } = aws.target;
  if (!hasDefaultName || typeof file !== "string") return [];
  const own = await writtenResources(file, workspace);
  const foreign = logicalIds.filter((id) => !own.has(id));
  for (const other of own.size > 0 && foreign.length > 0 ? await filesNamed(stackName, file, aws, workspace) : []) {
    const resources = await writtenResources(other, workspace);
    if (!foreign.some((id) => resources.has(id))) continue;
    const message = `${other} has the stack name ${stackName} too, and the stack has its resources.`;
    return [
      { severity: "error", code: "wrong-stack", message, file, hint: `To delete it, pass --stack-name ${stackName}.` },
    ];
  }
  return [];
}

async function writtenResources(file: string, { directory }: Workspace): Promise<Mapping> {
  return childMapping((await peekAtTemplate(directory, file))?.template, "Resources");
}

/** The project's files, other than `own`, whose stack has this name by default. */
async function filesNamed(
  stackName: string,
  own: string,
  { target }: Connection,
  { directory }: Workspace,
): Promise<string[]> {
  const identify = (file: string): string => realpathSync(resolve(directory, file));
  return (await findDocuments(directory)).filter(
    (file) =>
      defaultStackName(target.manifest?.name, file, target.environmentName) === stackName &&
      identify(file) !== identify(own),
  );
}

/** Refuses to create a stack that looks like a copy of one whose key was renamed, as it would have none of the data. */
async function renamedKey(
  aws: Connection,
  entry: StackEntry,
  { prepared, workspace }: IdentityContext,
  report: Report,
): Promise<Diagnostic[]> {
  const wanted = deployedResources(prepared.template);
  const unlisted = await unlistedStacks(aws).catch((error: unknown) => {
    if (!(error instanceof AwsFailure)) throw error;
    report.add(error.asOptionalFailure("To notice a stack whose key was renamed, allow cloudformation:ListStacks."));
    return [];
  });
  for (const { name, resources } of unlisted) {
    const shared = [...resources].filter(([id, one]) => child(wanted.get(id), "Type") === child(one, "Type"));
    if (shared.length * 2 <= resources.size || (await filesNamed(name, entry.file, aws, workspace)).length > 0)
      continue;
    return [
      {
        severity: "error",
        code: "wrong-stack",
        message: `${aws.target.stackName} would be a second copy of the stack ${name}, which the manifest no longer lists.`,
        ...entry.place,
        hint: `If the key was renamed, give it StackName: ${inMap(name, aws)}. For a second stack, give it StackName: ${inMap(aws.target.stackName, aws)}.`,
      },
    ];
  }
  return [];
}

const inMap = (name: string, { target }: Connection): string =>
  target.environmentName === undefined ? name : `{ ${target.environmentName}: ${name} }`;

interface UnlistedStack {
  readonly name: string;
  readonly resources: Mapping;
}

// The stacks of a run share their credentials, and need only one listing for each region.
const listings = new WeakMap<object, Map<string, Promise<UnlistedStack[]>>>();

/** The deployed stacks that are named like this project's and environment's, but are not in the manifest. */
function unlistedStacks(aws: Connection): Promise<UnlistedStack[]> {
  const { credentials, region } = aws.settings;
  const byRegion = listings.get(credentials) ?? new Map<string, Promise<UnlistedStack[]>>();
  if (!byRegion.has(region)) listings.set(credentials, byRegion.set(region, listUnlisted(aws)));
  return byRegion.get(region) as Promise<UnlistedStack[]>;
}

async function listUnlisted(aws: Connection): Promise<UnlistedStack[]> {
  const { manifest, environmentName } = aws.target;
  // With no Name, nothing says which stacks are the project's.
  if (manifest?.name === undefined) return [];
  const environments = [environmentName, ...manifest.environments.keys()];
  const entries = [...manifest.stacks.values()];
  const listed = new Set(entries.flatMap((entry) => environments.map((one) => stackNameOf(entry, manifest.name, one))));
  const [prefix, suffix] = [manifest.name, environmentName ?? ""].map((part) => part.replace(/[^A-Za-z0-9-]/g, ""));
  const isOurs = ({ StackName = "", ParentId, StackStatus }: StackSummary): boolean =>
    StackName.startsWith(`${prefix}-`) &&
    StackName.endsWith(`-${suffix}`) &&
    !listed.has(StackName) &&
    ParentId === undefined &&
    LIVE.some((status) => status === StackStatus);
  const found: UnlistedStack[] = [];
  for await (const { StackSummaries = [] } of aws.pages(
    "listStacks",
    { StackStatusFilter: [...LIVE] },
    { isOptional: true },
  )) {
    for (const { StackName: name = "", StackId = name } of StackSummaries.filter(isOurs))
      found.push({ name, resources: deployedResources((await readTemplate(aws, StackId)) ?? new Map()) });
  }
  return found;
}
