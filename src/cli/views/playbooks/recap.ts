import { counted } from "../../../diagnostics/counted.js";
import { quote } from "../../../playbooks/connections/quote.js";
import type { Counts, Recap } from "../../../playbooks/run/events.js";
import { formatTable } from "../table.js";
import { type Colours, printable } from "../text.js";
import { hostList, paintStatus, STATUSES, statusWord } from "./status-words.js";

const CHANGES = ["created", "modified", "removed", "executed", "notified"] as const;

export function recapLines(
  { hosts, failed, rescued, pending, stopped, notStarted, alwaysNotRun }: Recap,
  isPlanning: boolean,
  colours: Colours,
): string[] {
  const { bold } = colours;
  const tally = (counts: Counts): string =>
    STATUSES.filter((status) => counts[status])
      .map((status) => paintStatus(status, `${counts[status]} ${statusWord(status, isPlanning)}`, colours))
      .join(", ") || "nothing ran";
  const all = Object.values(hosts);
  const total = (statuses: readonly (keyof Counts)[]): number =>
    all.reduce((sum, counts) => statuses.reduce((inner, status) => inner + (counts[status] ?? 0), sum), 0);
  const [changes, unknown] = [total(CHANGES), total(["unknown"])];
  const changed = all.filter((counts) => CHANGES.some((status) => counts[status])).length;
  const where = `${changed > 0 && changed < all.length ? `${changed} of ` : ""}${counted(all.length, "host")}`;
  const verdict = [
    `${changes === 0 ? "No changes" : counted(changes, "change")} ${isPlanning ? "to make" : "made"} on ${where}.`,
    unknown > 0 && `${counted(unknown, "task")} can be known only at apply.`,
    rescued && `Rescued: ${hostList(rescued, 20)}.`,
    failed.length > 0 && `Failed: ${hostList(failed, 20)}.`,
    stopped,
    notStarted && `Not started: ${hostList(notStarted, 20)}.`,
    alwaysNotRun && `The always tasks of a block did not finish on ${hostList(alwaysNotRun, 20)}.`,
  ];
  return [
    bold("Recap"),
    ...formatTable(
      Object.entries(hosts).map(([name, counts]) => [printable(name), tally(counts)]),
      "  ",
    ),
    "",
    bold(printable(verdict.filter(Boolean).join(" "))),
    ...pendingLines(pending, isPlanning).map(printable),
  ];
}

/**
 * Says how to run the pending handlers. The task that notified one will find no change next time, and not notify again.
 */
function pendingLines(pending: Recap["pending"], isPlanning: boolean): string[] {
  const hostsByName = new Map<string, Set<string>>();
  for (const { notify, host } of pending) hostsByName.set(notify, (hostsByName.get(notify) ?? new Set()).add(host));
  if (hostsByName.size === 0) return [];
  const word = (text: string): string => (/^[\w.:@-]+$/.test(text) ? text : quote(text));
  const heading = isPlanning
    ? "Handlers that --tags would leave pending. To run them too, add these flags:"
    : pending.some(({ unrecorded }) => unrecorded)
      ? "Handlers left pending. To run them, apply again with these flags:"
      : "Handlers left pending, for the next apply from this machine. From another, add these flags:";
  return [
    "",
    heading,
    ...Array.from(
      hostsByName,
      ([name, hosts]) => `  --notify ${word(name)} --limit-hosts ${word([...hosts].join(":"))}`,
    ),
  ];
}
