import { groupBy } from "../../documents/group-by.js";
import type { EntrySummary, ProjectSummary } from "../../engine/results.js";
import { manifestKeyIn } from "../../host/manifest/target-names.js";
import { viewOf } from "./kinds.js";
import { code } from "./markdown.js";
import { formatComment, type MarkdownBlock, nameList } from "./markdown-comment.js";
import { hostList } from "./playbooks/status-words.js";
import { formatTable } from "./table.js";
import { groupAlike, type PlanGroup, targetLines, targetOf, withTargetCount } from "./targets.js";
import { printable } from "./text.js";

const MOST_FAILURES_NAMED = 10;

export function projectPlanText(summary: ProjectSummary, whole: boolean): string[] {
  const parts = groupAlike(summary.entries).flatMap(({ entry: { name, kind, plan }, targets }) => {
    if (plan === undefined) return [];
    const [headline = "", ...rest] = viewOf(kind).text(plan, whole);
    const heading = targets.length > 0 ? withTargetCount(headline, targets.length) : headline;
    return [`${name}: ${heading}`, ...targetLines(targets).map((line) => `  in ${line}`), ...rest, ""];
  });
  return [...parts, ...summaryLines(summary, "Plan")];
}

/** For a pull request: a table, each entry that has anything to show, and the graph of them all. */
export function projectPlanMarkdown(summary: ProjectSummary, graph: string | undefined, whole: boolean): string {
  const { environment, entries } = summary;
  const heading = `## Plan${environment === undefined ? "" : ` for ${code(environment)}`}`;
  const groups = groupAlike(entries);
  // The alert about data loss comes first, so that it stays even if most of the comment is cut.
  const losing = groups
    .filter(({ entry: { kind, plan } }) => plan && viewOf(kind).mayLoseData(plan))
    .map(({ entry, targets }) => code(entry.name) + (targets.length > 0 ? ` (${targets.length} targets)` : ""));
  const alert = losing.length > 0 ? [`> **May lose data:** ${nameList(losing)}`] : [];
  const rows = summaryRows(summary, code).map((row) => `| ${row.join(" | ")} |`);
  const table = ["| Name | Kind | Plan |", "|---|---|---|", ...rows].join("\n");
  return formatComment([heading, ...alert, table, ...groups.flatMap((one) => detailBlocks(one, whole))], graph);
}

function detailBlocks({ entry: { name, kind, plan, outcome }, targets }: PlanGroup, whole: boolean): MarkdownBlock[] {
  if (plan === undefined || outcome === "unchanged") return [];
  const blocks = viewOf(kind).markdown(plan, whole, `${code(name)}: `);
  if (targets.length === 0) return blocks;
  const list = targetLines(targets).map((line) => `- ${code(line)}`);
  return [withTargetCount(blocks[0] as string, targets.length), list.join("\n"), ...blocks.slice(1)];
}

export function summaryLines(summary: ProjectSummary, heading: string): string[] {
  const rows = summaryRows(summary, (name) => name);
  const place = summary.environment === undefined ? "" : ` for ${summary.environment}`;
  const table = rows.length > 0 ? formatTable(rows, "  ") : ["  There is no stack or playbook."];
  return [`${heading}${place}`, ...table].map(printable);
}

type Quote = (name: string) => string;

/** A row for each entry. The targets of one wave that have the same outcome share a row, unless a few of them failed. */
function summaryRows(summary: ProjectSummary, quote: Quote): string[][] {
  const outcomes = new Map(summary.entries.map(({ name, outcome }) => [name, outcome]));
  const described = summary.entries.map((entry) => {
    const target = targetOf(entry);
    return { entry, target, words: describeOutcome(entry, outcomes, quote) };
  });
  const rowOf = ({ entry, target, words }: (typeof described)[number]): string =>
    target === undefined ? entry.name : `${target.key} ${target.wave} ${words}`;
  return [...groupBy(described, rowOf).values()].flatMap((same) => {
    const [{ entry, target, words }] = same;
    if (target === undefined) return [[quote(entry.name), entry.kind, words]];
    const kind = `${entry.kind}, wave ${target.wave}`;
    const isNamed = same.length === 1 || (entry.outcome === "failed" && same.length <= MOST_FAILURES_NAMED);
    if (isNamed) return same.map((one) => [quote(one.entry.name), kind, words]);
    return [[`${quote(target.key)} (${same.length} targets)`, kind, words]];
  });
}

/** An entry's outcome in words. `quote` formats the names of other entries. */
function describeOutcome(entry: EntrySummary, outcomes: ReadonlyMap<string, string>, quote: Quote): string {
  const { kind, outcome, needs, plan } = entry;
  const among = (wanted: readonly string[]): string => {
    const names = [...outcomes].flatMap(([name, found]) =>
      wanted.includes(found) && needs.includes(name) ? name : [],
    );
    return [...new Set(names.map(manifestKeyIn))].map(quote).join(", ");
  };
  const toDo = plan === undefined ? "" : viewOf(kind).verb(plan);
  if (outcome === "uncertain") {
    const awaited = among(["changes", "uncertain"]);
    return `${toDo}; uncertain until ${awaited || "it"} ${awaited.includes(",") ? "are" : "is"} applied`;
  }
  if (outcome === "blocked") {
    const unnamed = (targetOf(entry)?.wave ?? 1) > 1 ? "an earlier wave to succeed" : "one that failed";
    return `left alone, as it needs ${among(["failed", "blocked"]) || unnamed}`;
  }
  const words = {
    changes: toDo,
    changed: "changed",
    unchanged: "no changes",
    noop: "only planned, as its template calls noop",
    failed: "failed",
    cancelled: "interrupted",
  };
  const rescued = entry.kind === "playbook" ? entry.recap?.rescued : undefined;
  return rescued === undefined ? words[outcome] : `${words[outcome]}; rescued on ${quote(hostList(rescued))}`;
}
