import { resourceGraph } from "../../project/graph/resources.js";
import type { StackPlan } from "../../stacks/plan/model.js";
import type { GeneratedTemplate } from "../../templates/generate.js";
import { code, fenced } from "../markdown.js";
import { printable } from "../print.js";
import { planHeadline, planLines, planTotals } from "./plan-text.js";

const LONGEST_GITHUB_COMMENT = 65_536;

/** For a pull request. Names and values are only ever inside code, so they cannot become markup or mentions. */
export function planMarkdown(plan: StackPlan, whole: boolean, generated?: GeneratedTemplate): string {
  const body = planLines(plan, whole).slice(1).join("\n");
  const losses = plan.changes.filter(({ destroysData }) => destroysData).map(({ logicalId }) => code(logicalId));
  const blocks = [
    `### ${planHeadline({ ...plan, stack: code(plan.stack), region: code(plan.region) })}`,
    planTotals(plan),
    losses.length > 0 && `> **Removes or replaces resources that hold data:** ${losses.join(", ")}`,
    body !== "" && fenced("diff", body),
  ];
  const text = blocks.filter(Boolean).join("\n\n");
  return plan.changes.length === 0 || generated === undefined
    ? text
    : withGraph(text, resourceGraph(generated, plan.changes, { mask: printable }));
}

/** The graph is left out where it alone would make the plan too long to post. */
export function withGraph(markdown: string, mermaid: string): string {
  const whole = `${markdown}\n\n<details><summary>Graph</summary>\n\n${fenced("mermaid", mermaid)}\n\n</details>`;
  return whole.length >= LONGEST_GITHUB_COMMENT && markdown.length < LONGEST_GITHUB_COMMENT ? markdown : whole;
}
