import { counted } from "../../../diagnostics/counted.js";
import type { PlannedChange, PlaybookPlan } from "../../../playbooks/run/plan.js";
import { oneLine, printable } from "../text.js";
import { hostList, statusWord } from "./status-words.js";

const MARKS: Record<string, string> = { created: "+", removed: "-", unknown: "?", skipped: "?" };

/** The first line of a playbook's plan. `quote` formats the playbook's name. */
export function playbookHeadline(
  { playbook, unplanned, changes, hosts, uncertain }: PlaybookPlan,
  quote = printable,
): string {
  if (unplanned !== undefined) return `Run ${quote(playbook)}  [uncertain: ${quote(unplanned)}]`;
  const where = `${quote(playbook)} on ${counted(Object.keys(hosts).length, "host")}`;
  const rescued = Object.keys(hosts).filter((name) => hosts[name]?.rescued);
  const notes = `${uncertain ? "  [uncertain]" : ""}${rescued.length > 0 ? `  [rescued: ${quote(hostList(rescued))}]` : ""}`;
  return `${changes.length > 0 ? "Run" : "No changes from"} ${where}${notes}`;
}

/** The plan's lines, with each mark in the first column. Hosts on which a task does the same share one entry. */
export function playbookLines({ changes }: PlaybookPlan): string[] {
  const alike = new Map<string, { change: PlannedChange; hosts: string[] }>();
  const counts = new Map<string, number>();
  for (const change of changes) {
    // Tasks that look alike on one host are still separate tasks.
    const onHost = JSON.stringify(change);
    counts.set(onHost, (counts.get(onHost) ?? 0) + 1);
    const id = JSON.stringify([{ ...change, host: undefined }, counts.get(onHost)]);
    if (!alike.has(id)) alike.set(id, { change, hosts: [] });
    alike.get(id)?.hosts.push(change.host);
  }
  const lines = [...alike.values()].flatMap(
    ({ change: { status, role, task, item, delegate, fields, message, diff, onFailure }, hosts }) => {
      const details = [
        role && `${role}:`,
        task,
        item && `[${item}]`,
        `on ${hostList(hosts.sort())}`,
        delegate && `-> ${delegate}`,
        fields?.length && `(${fields.join(", ")})`,
      ];
      const word = onFailure ? "after a failure," : statusWord(status, true).replace(/^to /, "");
      const heading = `${MARKS[status] ?? "~"}   ${word} ${details.filter(Boolean).join(" ")}`;
      // Each line from a host starts with a bar, so that it cannot be mistaken for Kombustion's own output.
      const body = [message, diff].flatMap((text) => (text ? printable(text).split("\n") : []));
      return [oneLine(heading), ...body.map((line) => `        | ${line}`)];
    },
  );
  return lines.length === 0 ? [] : ["", ...lines];
}
