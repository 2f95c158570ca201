import type { EntrySummary, ProjectSummary } from "../../engine/results.js";
import { viewOf } from "./kinds.js";
import { code } from "./markdown.js";
import { formatComment, nameList } from "./markdown-comment.js";
import { formatTable } from "./table.js";
import { printable } from "./text.js";

export function projectPlanText(summary: ProjectSummary, whole: boolean): string[] {
  const parts = summary.entries.flatMap(({ name, kind, plan }) => {
    if (plan === undefined) return [];
    const [headline, ...rest] = viewOf(kind).text(plan, whole);
    return [`${name}: ${headline}`, ...rest, ""];
  });
  return [...parts, ...summaryLines(summary, "Plan")];
}

/** For a pull request: a table, each entry that has anything to show, and the graph of them all. */
export function projectPlanMarkdown(summary: ProjectSummary, graph: string | undefined, whole: boolean): string {
  const { environment, entries } = summary;
  const heading = `## Plan${environment === undefined ? "" : ` for ${code(environment)}`}`;
  // The alert about data loss comes first, so that it stays even if most of the comment is cut.
  const losing = entries
    .filter(({ kind, plan }) => plan && viewOf(kind).mayLoseData(plan))
    .map(({ name }) => code(name));
  const alert = losing.length > 0 ? [`> **May lose data:** ${nameList(losing)}`] : [];
  const rows = entries.map(
    (entry) => `| ${code(entry.name)} | ${entry.kind} | ${describeOutcome(entry, summary, code)} |`,
  );
  const table = ["| Name | Kind | Plan |", "|---|---|---|", ...rows].join("\n");
  const details = entries.flatMap(({ name, kind, plan, outcome }) =>
    plan === undefined || outcome === "unchanged" ? [] : viewOf(kind).markdown(plan, whole, `${code(name)}: `),
  );
  return formatComment([heading, ...alert, table, ...details], graph);
}

export function summaryLines(summary: ProjectSummary, heading: string): string[] {
  const rows = summary.entries.map((entry) => [entry.name, entry.kind, describeOutcome(entry, summary)]);
  const place = summary.environment === undefined ? "" : ` for ${summary.environment}`;
  const table = rows.length > 0 ? formatTable(rows, "  ") : ["  There is no stack or playbook."];
  return [`${heading}${place}`, ...table].map(printable);
}

/** An entry's outcome in words. `quote` formats the names of other entries. */
function describeOutcome(
  { kind, outcome, needs, plan }: EntrySummary,
  { entries }: ProjectSummary,
  quote = (name: string): string => name,
): string {
  const among = (outcomes: readonly string[]): string =>
    entries
      .flatMap((one) => (needs.includes(one.name) && outcomes.includes(one.outcome) ? quote(one.name) : []))
      .join(", ");
  const toDo = plan === undefined ? "" : viewOf(kind).verb(plan);
  const awaited = among(["changes", "uncertain"]);
  const words = {
    changes: toDo,
    uncertain: `${toDo}; uncertain until ${awaited || "it"} ${awaited.includes(",") ? "are" : "is"} applied`,
    changed: "changed",
    unchanged: "no changes",
    noop: "only planned, as its template calls noop",
    failed: "failed",
    blocked: `left alone, as it needs ${among(["failed", "blocked"]) || "one that failed"}`,
    cancelled: "interrupted",
  };
  return words[outcome];
}
