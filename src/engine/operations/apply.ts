import { Approval } from "../approval.js";
import type { EntryResult, Request } from "../kinds/kind.js";
import type { ApplyOptions } from "../options.js";
import type { AppliedStack, ApplyResult } from "../results.js";
import { hasFailure, Rollout } from "../rollout.js";
import type { Run } from "../run.js";

export interface UpsertOptions extends Omit<ApplyOptions, "yes" | "expect" | "rollBack" | "validate"> {
  readonly iam?: boolean | undefined;
  readonly capability?: readonly string[] | undefined;
  readonly confirm?: boolean | undefined;
}

export const apply = (run: Run, options: ApplyOptions): Promise<ApplyResult> =>
  applyRollout(run, { ...options, operation: "apply" });

/** `apply` with the defaults of the Go kombustion: it does not ask or validate, and acknowledges only what it is told to. */
export function upsert(run: Run, { iam, capability = [], confirm, ...options }: UpsertOptions): Promise<AppliedStack> {
  const capabilities = [...new Set([...(iam ? ["CAPABILITY_NAMED_IAM"] : []), ...capability])];
  const request = { ...options, operation: "upsert", yes: !confirm, validate: false, capabilities } as const;
  return applyRollout(run, request) as Promise<AppliedStack>;
}

async function applyRollout(run: Run, request: Request): Promise<ApplyResult> {
  const approval = await Approval.open(run, request);
  const rollout = await Rollout.load(run, request);
  // A project is shown and agreed to as a whole first. A lone file shows its own changes as it is applied.
  const refused = rollout.outline && (await (await import("../review.js")).reviewProject(rollout, approval));
  if (refused !== undefined) return refused;
  const results = new Map<string, EntryResult>();
  const changed = new Set<string>();
  const states = await rollout.inOrder(async (deployment) => {
    const { value, failed } = await rollout.attempt(deployment, (report, flush) =>
      deployment.apply({ approval, changed, flush }, report),
    );
    if (value !== undefined) results.set(deployment.key, value);
    if (value?.details.outcome === "changed") changed.add(deployment.key);
    return !failed && !value?.hasFailed;
  });
  const summary = rollout.summarise(states, (key) => results.get(key)?.details);
  if (hasFailure(summary)) run.markFailed();
  if (rollout.outline !== undefined) return summary;
  const [first] = results.values();
  if (first === undefined) throw run.failure();
  return first.result;
}
