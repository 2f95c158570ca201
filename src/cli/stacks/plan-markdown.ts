import type { StackPlan } from "../../stacks/plan/model.js";
import { code, fenced } from "../markdown.js";
import { planHeadline, planLines, planTotals } from "./plan-text.js";

/** For a pull request. Names and values are only ever inside code, so they cannot become markup or mentions. */
export function planMarkdown(plan: StackPlan, whole: boolean): string {
  const body = planLines(plan, whole).slice(1).join("\n");
  const losses = plan.changes.filter(({ destroysData }) => destroysData).map(({ logicalId }) => code(logicalId));
  const blocks = [
    `### ${planHeadline({ ...plan, stack: code(plan.stack), region: code(plan.region) })}`,
    planTotals(plan),
    losses.length > 0 && `> **Removes or replaces resources that hold data:** ${losses.join(", ")}`,
    body !== "" && fenced("diff", body),
  ];
  return blocks.filter(Boolean).join("\n\n");
}
