import type { Counts } from "../../../playbooks/run/events.js";
import type { Colours } from "../text.js";

const IN_A_PLAN: Partial<Record<string, string>> = {
  created: "create",
  modified: "modify",
  removed: "remove",
  executed: "execute",
};

const COLOURS = {
  created: "green",
  modified: "yellow",
  removed: "red",
  executed: "yellow",
  notified: "yellow",
  unknown: "magenta",
  matched: "dim",
  passive: "cyan",
  skipped: "dim",
  ignored: "magenta",
  rescued: "magenta",
  failed: "red",
} as const;

/** The statuses, in the order in which a recap lists them. */
export const STATUSES = Object.keys(COLOURS) as (keyof Counts)[];

export const statusWord = (status: keyof Counts, isPlanning: boolean): string =>
  (isPlanning && IN_A_PLAN[status]?.replace(/^/, "to ")) || status;

export const paintStatus = (status: keyof Counts, text: string, colours: Colours): string =>
  colours[COLOURS[status]](text);

export function hostList(hosts: readonly string[], most = 8): string {
  return hosts.length <= most
    ? hosts.join(", ")
    : `${hosts.slice(0, most - 1).join(", ")} and ${hosts.length - most + 1} more`;
}
