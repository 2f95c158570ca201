import type { Deployment, EntryPlan } from "./kinds/kind.js";
import type { ProjectSummary } from "./results.js";
import type { Rollout } from "./rollout.js";
import type { TaskState } from "./schedule.js";

export interface RolloutPlan {
  /** The plans by key. A failed stack has a plan only if planning worked and the data guard then refused it. */
  readonly plans: ReadonlyMap<string, EntryPlan>;
  readonly summary: ProjectSummary;
}

/** Plans every deployment, and changes nothing. One that cannot be planned blocks only those that need it. */
export async function planRollout(rollout: Rollout): Promise<RolloutPlan> {
  const { deployments, needs, request, run } = rollout;
  const plans = new Map<string, EntryPlan>();
  const failed = new Set<string>();
  for (const deployment of deployments) {
    const checked = await rollout.attempt(deployment, async (report) => deployment.check?.(report));
    if (checked.failed) failed.add(deployment.key);
  }
  await deployments.find(({ signIn }) => signIn)?.signIn?.();

  async function plan(deployment: Deployment): Promise<boolean> {
    const { key, stage } = deployment;
    const upstream = new Map<string, EntryPlan>();
    for (const need of needs.get(key) ?? [])
      if (plans.has(need.key)) upstream.set(need.key, plans.get(need.key) as EntryPlan);
    const isOptional =
      request.operation !== "plan" &&
      request.expect === undefined &&
      deployments.every((other) => other === deployment || (other.stage < stage && !changesStack(other)));
    const attempt = await rollout.attempt(deployment, (report) => deployment.plan({ upstream, isOptional }, report));
    if (attempt.value !== undefined) plans.set(key, attempt.value);
    if (attempt.failed || attempt.value?.hasFailed) failed.add(key);
    return !failed.has(key);
  }

  const changesStack = ({ key }: Deployment): boolean => !failed.has(key) && plans.get(key)?.changesStack === true;
  let states = new Map<string, TaskState>();
  for (const stage of [...new Set(deployments.map((one) => one.stage))].sort()) {
    states = await rollout.inOrder(async (deployment) => {
      if (deployment.stage > stage) return true;
      return !failed.has(deployment.key) && (deployment.stage < stage || plan(deployment));
    });
  }
  if (rollout.outline !== undefined) run.throwIfStopped();
  return { plans, summary: rollout.summarise(states, (key) => plans.get(key)?.details) };
}
