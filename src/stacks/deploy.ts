import { failure, KombustionError } from "../diagnostics/diagnostic.js";
import { Report } from "../diagnostics/report.js";
import type { Mapping } from "../documents/value.js";
import type { Workspace } from "../host/project.js";
import type { Connection } from "./aws/connection.js";
import { neededCapabilities } from "./capabilities.js";
import { ChangeSet } from "./change-set.js";
import { type DeployedStack, maskedOutputs, PLACEHOLDER, studyDeployed } from "./deployed.js";
import { STACK_TYPE } from "./events.js";
import { explainFailure, leftovers } from "./failure-cause.js";
import { chooseParameters } from "./parameters.js";
import { admittingPlaceholders } from "./placeholders.js";
import { buildPlan, changesOfCreation, type PlanFacts } from "./plan/build.js";
import { type AllowedToDestroy, unallowedRollback } from "./plan/guard.js";
import type { StackPlan } from "./plan/model.js";
import { readChanges } from "./plan/read-changes.js";
import { describeResource, hasDeferreds, withDescendants } from "./prepared.js";
import { propose } from "./proposal.js";
import { needsRecovery, recover, SUCCESSES, settledStack, stuckFailure } from "./recovery.js";
import type { Secrets } from "./secrets.js";
import type { Submission } from "./submission.js";

/** How `plan`, `apply` and `upsert` differ. */
export interface Manners {
  /** Whether a parameter that was not supplied keeps its deployed value, or returns to its default. */
  readonly keepsParameters: boolean;
  /** Present to offer a way out of a failed state, with the data that this may destroy. */
  readonly recovery?: { readonly allowed: AllowedToDestroy };
  readonly changeSetName?: string;
  readonly capabilities?: readonly string[];
  /** Shown the plan. Throws to stop. Absent where nothing is to be executed. */
  readonly approve?: (plan: StackPlan) => Promise<void>;
}

export interface Deploying {
  readonly submission: Submission;
  readonly workspace: Workspace;
  readonly secrets: Secrets;
  /** Already running. Nothing is shown, executed or recovered before it has passed. */
  readonly validation: Promise<void>;
}

export interface Deployed {
  readonly plan: StackPlan;
  /** Absent if there is no stack afterwards. */
  readonly status?: string | undefined;
  readonly outputs: Record<string, string>;
}

/** Makes a change set and, if it is approved, executes it. One that is not executed is never left behind. */
export async function deployStack(
  aws: Connection,
  deploying: Deploying,
  manners: Manners,
  report: Report,
): Promise<Deployed> {
  const { secrets, validation } = deploying;
  const { prepared } = deploying.submission;
  let existing = await settledStack(aws, prepared, manners.approve !== undefined, report);
  const resolved =
    manners.approve && hasDeferreds(prepared) ? await resolveDeferreds(deploying, report) : new Map<string, string>();
  const parametersFor = (stack: DeployedStack | undefined): ReturnType<typeof chooseParameters> => {
    const own = new Report();
    const isLive = stack !== undefined && !NOT_LIVE.includes(stack.status);
    const deployed = isLive ? stack.parameters : new Map();
    const chosen = chooseParameters(prepared, { deployed, keepsDeployed: manners.keepsParameters, resolved }, own);
    own.throwIfFailed();
    return chosen;
  };
  if (needsRecovery(existing)) {
    const parameters = parametersFor(existing).shown;
    await validation;
    if (manners.approve === undefined && existing.status === "ROLLBACK_COMPLETE") {
      const facts = {
        prepared,
        parameters,
        listed: changesOfCreation(prepared),
        capabilities: neededCapabilities(prepared),
      };
      return {
        plan: buildPlan(aws, { ...facts, action: "recreate", deployed: undefined }),
        status: existing.status,
        outputs: {},
      };
    }
    if (manners.recovery === undefined) throw stuckFailure(existing);
    // Unlike a stack that was rolled back, this one still has all that it did create.
    const created = existing.status === "CREATE_FAILED" ? await studyDeployed(aws, existing, secrets) : undefined;
    const refusals = created === undefined ? [] : unallowedRollback(created, manners.recovery.allowed);
    if (refusals.length > 0) throw new KombustionError(refusals);
    existing = await recover(aws, existing, prepared);
  }
  const stack = existing?.status === PLACEHOLDER ? undefined : existing;
  secrets.learn(prepared.template, (name) => [stack?.parameters.get(name)]);
  const parameters = parametersFor(stack);
  const relaxed = admittingPlaceholders(prepared.template, parameters.unknown);
  const submission =
    relaxed === prepared.template ? deploying.submission : await deploying.submission.withTemplate(relaxed);
  const changeSet = new ChangeSet(aws, existing);
  const invalid = new AbortController();
  validation.catch((error: unknown) => invalid.abort(error));
  try {
    const signal = AbortSignal.any([aws.operator.signal, invalid.signal]);
    const proposing = {
      submission,
      parameters,
      signal,
      isNew: stack === undefined,
      name: manners.changeSetName,
      capabilities: manners.capabilities,
    };
    const { isEmpty, capabilities } = await upload(aws, submission)
      .then(() => propose(aws, changeSet, proposing, report))
      .finally(() => validation);
    const template: Mapping | undefined =
      stack && (isEmpty ? prepared.template : await studyDeployed(aws, stack, secrets));
    const facts: PlanFacts = {
      ...{ prepared, capabilities, parameters: parameters.shown },
      action: isEmpty ? "none" : stack === undefined ? "create" : "update",
      listed: isEmpty ? [] : await readChanges(aws, changeSet.id),
      deployed: stack && { stack, template },
    };
    for (const { within, change } of facts.listed) {
      if (change.ResourceType !== STACK_TYPE || change.Action !== "Modify" || change.ChangeSetId) continue;
      const path = [...within, change.LogicalResourceId ?? ""];
      report.warn(
        "nested-preview",
        `Changes inside ${path.join("/")} are not shown, and not checked for loss of data.`,
        {
          ...describeResource(prepared, path).place,
          hint: "Review its template's changes by hand.",
        },
      );
    }
    const plan = buildPlan(aws, facts);
    await manners.approve?.(plan);
    if (isEmpty || manners.approve === undefined)
      return { plan, status: stack?.status, outputs: stack ? maskedOutputs(stack, template, secrets) : {} };
    const ended = await changeSet.execute();
    if (!SUCCESSES.includes(ended.stack.status)) throw new KombustionError(await explainFailure(aws, ended, prepared));
    if (ended.stack.status === "DELETE_COMPLETE")
      throw failure("stack-failed", `${ended.stack.name} was deleted meanwhile.`);
    report.add(leftovers(ended));
    return { plan, status: ended.stack.status, outputs: maskedOutputs(ended.stack, prepared.template, secrets) };
  } finally {
    await changeSet.discard(report);
  }
}

/** Only for a valid template, and before anything is changed. */
async function resolveDeferreds(
  { submission: { prepared }, workspace, secrets, validation }: Deploying,
  report: Report,
): Promise<Map<string, string>> {
  await validation;
  const resolved = await (await import("./deferred-values.js")).resolveParameters(prepared, workspace, report);
  for (const { template } of withDescendants(prepared)) secrets.learn(template, (name) => [resolved.get(name)]);
  return resolved;
}

// Such a stack is created afresh, so it has no values to keep.
const NOT_LIVE = ["ROLLBACK_COMPLETE", "CREATE_FAILED"];

async function upload(aws: Connection, { artifacts }: Submission): Promise<void> {
  if (artifacts.length === 0) return;
  await (await import("./artifacts/upload.js")).uploadArtifacts(aws, aws.target.bucket as string, artifacts);
}
