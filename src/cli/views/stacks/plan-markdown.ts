import type { StackPlan } from "../../../stacks/plan/model.js";
import { code } from "../markdown.js";
import { type MarkdownBlock, nameList } from "../markdown-comment.js";
import { planHeadline, planLines, planTotals } from "./plan-text.js";

/** `lead` goes before the headline. Names and values are only ever inside code, so they cannot become markup. */
export function planBlocks(plan: StackPlan, whole: boolean, lead = ""): MarkdownBlock[] {
  const alerts: [title: string, resources: readonly { logicalId: string }[]][] = [
    ["Removes or replaces resources that hold data", plan.changes.filter(({ destroysData }) => destroysData)],
    ["May replace resources that hold data", plan.changes.filter(({ risksData }) => risksData)],
    ["Cannot be checked for loss of data", plan.changes.filter(({ unseen }) => unseen)],
    ["IAM changes", plan.iam],
  ];
  return [
    `### ${lead}${planHeadline({ ...plan, stack: code(plan.stack), region: code(plan.region) })}`,
    planTotals(plan) ?? [],
    alerts.flatMap(([title, resources]) =>
      resources.length > 0 ? `> **${title}:** ${nameList(resources.map(({ logicalId }) => code(logicalId)))}` : [],
    ),
    { diff: planLines(plan, whole).slice(1) },
  ].flat();
}
