import { type EntryMark, projectGraph } from "../../project/graph/project.js";
import type { Run } from "../../project/run.js";
import { code, fenced } from "../markdown.js";
import { printable } from "../print.js";
import { planMarkdown, withGraph } from "../stacks/plan-markdown.js";
import { playbookHeadline, playbookLines } from "./plan-text.js";
import { describeOutcome, type EntrySummary, type ProjectSummary } from "./summary.js";

/** For a pull request: a table, each entry that has anything to show, and the graph of them all. */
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
  const marks = new Map(entries.flatMap((entry) => markOf(entry).map((mark) => [entry.name, mark] as const)));
  const table = ["| Name | Kind | Plan |", "|---|---|---|", ...rows].join("\n");
  const heading = `## Plan${environment === undefined ? "" : ` for ${code(environment)}`}`;
  return withGraph(
    [heading, table, ...entries.flatMap(detail)].join("\n\n"),
    projectGraph(outline, marks, { mask: printable }),
  );
}

function markOf({ outcome, plan }: EntrySummary): EntryMark[] {
  if (outcome === "uncertain" || outcome === "failed") return [outcome];
  if (outcome !== "changes") return [];
  return [plan !== undefined && "action" in plan && plan.action !== "update" ? "add" : "change"];
}
