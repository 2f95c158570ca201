import type { EntryMark } from "../../project/graph/project.js";
import type { Outline } from "../../project/outline.js";
import type { EntryPlan } from "../kinds/kind.js";
import type { PlanOptions } from "../options.js";
import { planRollout, type RolloutPlan } from "../plan-rollout.js";
import type { PlanResult } from "../results.js";
import { hasFailure, Rollout } from "../rollout.js";
import type { Run } from "../run.js";

export async function plan(run: Run, options: PlanOptions): Promise<PlanResult> {
  const rollout = await Rollout.load(run, { ...options, operation: "plan" });
  const { outline } = rollout;
  const planned = await planRollout(rollout);
  const [first] = planned.plans.values();
  if (outline === undefined && first === undefined) throw run.failure();
  const isWhole = !hasFailure(planned.summary);
  if (!isWhole) run.markFailed();
  if (options.out !== undefined) {
    if (isWhole) await writePlanFile(rollout, planned, options.out);
    else if (outline !== undefined) run.notifyStatus(`${options.out} was not written, as the plan is not whole.`);
  }
  if (outline === undefined) return (first as EntryPlan).result;
  return { ...planned.summary, graph: options.graph ? await graphOf(run, outline, planned) : undefined };
}

async function writePlanFile(rollout: Rollout, { plans, summary }: RolloutPlan, file: string): Promise<void> {
  const { run, request, deployments } = rollout;
  const [{ formatPlanFile }, { writeOutputs }] = await Promise.all([
    import("../../project/review/plan-file.js"),
    import("../destinations.js"),
  ]);
  const all = deployments.map(({ key }) => plans.get(key) as EntryPlan);
  const entries = summary.entries.map((entry, index) => ({ ...entry, plan: all[index]?.published }));
  const published = rollout.outline === undefined ? all[0]?.published : { ...summary, entries };
  const scopes = await Promise.all(all.map((one) => one.scopes()));
  const text = formatPlanFile(request.environment, run.mask.copy(published), scopes);
  const sources = deployments.map((one) => one.file);
  writeOutputs(run, [{ from: "the plan", file, text }], sources, request);
  run.notifyStatus(`Wrote ${file}`);
}

async function graphOf(run: Run, outline: Outline<unknown>, { plans, summary }: RolloutPlan): Promise<string> {
  const marks = new Map<string, EntryMark>();
  for (const { name, outcome } of summary.entries) {
    if (outcome === "uncertain" || outcome === "failed") marks.set(name, outcome);
    else if (outcome === "changes") marks.set(name, (plans.get(name) as EntryPlan).mark);
  }
  return (await import("../../project/graph/project.js")).projectGraph(outline, marks, { mask: run.mask.text });
}
