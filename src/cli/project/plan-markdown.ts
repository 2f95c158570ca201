import type { Run } from "../../project/run.js";
import { code, fenced } from "../markdown.js";
import { planMarkdown } from "../stacks/plan-markdown.js";
import { playbookHeadline, playbookLines } from "./plan-text.js";
import { describeOutcome, type EntrySummary, type ProjectSummary } from "./summary.js";

/** For a pull request: a table, the graph, and then each entry that has anything to show. */
export function projectPlanMarkdown(summary: ProjectSummary, { outline }: Run, whole: boolean): string {
  const { environment, entries } = summary;
  const rows = entries.map(
    (entry) => `| ${code(entry.name)} | ${entry.kind} | ${describeOutcome(entry, summary, code)} |`,
  );
  const detail = ({ name, plan, outcome }: EntrySummary): string[] => {
    if (plan === undefined || outcome === "unchanged") return [];
    if ("action" in plan) return [planMarkdown(plan, whole).replace("### ", () => `### ${code(name)}: `)];
    const body = playbookLines(plan).slice(1).join("\n");
    return [`### ${code(name)}: ${playbookHeadline(plan, code)}`, ...(body === "" ? [] : [fenced("diff", body)])];
  };
  void outline;
  return [
    `## Plan${environment === undefined ? "" : ` for ${code(environment)}`}`,
    ["| Name | Kind | Plan |", "|---|---|---|", ...rows].join("\n"),
    ...entries.flatMap(detail),
  ].join("\n\n");
}
