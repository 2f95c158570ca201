import type { Value } from "../../documents/value.js";
import type { HostResult, PlaybookEvent, Recap } from "./events.js";

/** The key of a private file's diff. A function under a symbol is left out of every output format. */
export const PRIVATE_DIFF = Symbol("private diff");

export interface WithPrivateDiff {
  readonly [PRIVATE_DIFF]?: () => string | undefined;
}

/** The key of a task's keys and files, which `--expect` compares because a diff does not show them all. */
export const INPUTS = Symbol("inputs");

export interface WithInputs {
  readonly [INPUTS]?: () => Value;
}

/** One task, or one of its items, that an apply may change. */
export interface PlannedChange extends HostResult, WithPrivateDiff, WithInputs {
  readonly play: string;
  /** For a task of a `rescue`. Its status is `skipped`, and it runs only if a task of its block fails. */
  readonly onFailure?: true | undefined;
}

/** What a run in check mode found. Secrets that the run knew of are masked. */
export interface PlaybookPlan {
  readonly playbook: string;
  /** The reason, if the playbook was not run in check mode. */
  readonly unplanned?: string | undefined;
  /** Whether an apply may do more than the plan shows. */
  readonly uncertain: boolean;
  readonly hosts: Recap["hosts"];
  readonly changes: readonly PlannedChange[];
}

const OLD_LINE = "-(a line on the host)";
const NO_CHANGE = ["matched", "passive", "skipped", "ignored", "rescued"];

export const hasChanges = ({ hosts }: Pick<Recap, "hosts">): boolean =>
  Object.values(hosts).some((counts) => Object.keys(counts).some((status) => !NO_CHANGE.includes(status)));

export const hasFailed = ({ failed, stopped }: Recap): boolean => failed.length > 0 || stopped !== undefined;

const recapOf = (events: readonly PlaybookEvent[]): Recap => events.at(-1) as Recap;

export function planOf(playbook: string, events: readonly PlaybookEvent[]): PlaybookPlan {
  let play = "";
  const found: PlannedChange[] = [];
  for (const one of events) {
    if (one.event === "play") play = one.play;
    if (one.event === "standby") {
      const { event: _event, hosts, ...names } = one;
      for (const host of hosts) found.push({ play, host, ...names, status: "skipped", onFailure: true });
    }
    if (one.event !== "result" || one.ignored || one.caught || NO_CHANGE.includes(one.status)) continue;
    const { event: _event, result: _result, errors: _errors, ...change } = one;
    found.push({ play, ...change });
  }
  // A rescue is listed so that reviewers see it and `expect` covers it. By itself it is no change.
  const changes = found.every(({ onFailure }) => onFailure) ? [] : found;
  const uncertain = changes.some(({ status }) => status === "unknown");
  return { playbook, uncertain, hosts: recapOf(events).hosts, changes };
}

export const unplanned = (playbook: string, why: string): PlaybookPlan => ({
  playbook,
  unplanned: why,
  uncertain: true,
  hosts: {},
  changes: [],
});

/** The plan to hash for `--expect`. It must never be shown, because it has the diffs of private files. */
export function forComparison(plan: PlaybookPlan): PlaybookPlan {
  const changes = plan.changes.map((change) => ({ ...change, diff: change[PRIVATE_DIFF]?.() ?? change.diff }));
  return withoutHostText({ ...plan, changes });
}

/** For a plan that others will read. A file on a host may hold any secret, so a diff keeps only the lines that it adds. */
export function withoutHostText(plan: PlaybookPlan): PlaybookPlan {
  const changes = plan.changes.map((change) => {
    const { diff = "", status } = change;
    const start = diff.search(/^@@ -\d/m);
    if (start === -1 || status === "executed") return change;
    const hunks = diff
      .slice(start)
      .split("\n")
      .filter((line) => !line.startsWith(" "));
    return {
      ...change,
      diff: diff.slice(0, start) + hunks.map((line) => (line.startsWith("-") ? OLD_LINE : line)).join("\n"),
    };
  });
  return { ...plan, changes };
}
