import type { Entry } from "../host/manifest/entries.js";
import { type Needs, ordered } from "./order.js";

/** `blocked` waited for one that failed, and `cancelled` had not ended when the run was stopped. */
export type Fate = "done" | "failed" | "blocked" | "cancelled";

export interface Scheduling {
  /** Those to work on. The others in `needs` only pass their order on. */
  readonly entries: readonly Entry[];
  readonly needs: Needs;
  readonly atOnce: number;
  readonly signal: AbortSignal;
}

/** Begins each entry once all that it needs are done. `work` says whether it succeeded. Playbooks may share hosts, so they take turns. */
export async function schedule(
  { entries, needs, atOnce, signal }: Scheduling,
  work: (entry: Entry) => Promise<boolean>,
): Promise<Map<string, Fate>> {
  const byKey = new Map(entries.map((entry) => [entry.key, entry]));
  const fates = new Map<string, Fate>();
  const waiting = new Set(ordered(needs));
  const running = new Map<Entry, Promise<void>>();
  const bugs: unknown[] = [];

  async function perform(entry: Entry): Promise<void> {
    // What is already running in AWS must still be followed to its end.
    const hasSucceeded = await work(entry).catch((error: unknown) => void bugs.push(error));
    fates.set(entry.key, hasSucceeded ? "done" : signal.aborted ? "cancelled" : "failed");
    running.delete(entry);
  }

  const hasRoomFor = ({ kind }: Entry): boolean =>
    running.size < atOnce && (kind === "stack" || ![...running.keys()].some((other) => other.kind === kind));

  for (;;) {
    for (const key of waiting) {
      const before = (needs.get(key) ?? []).map((need) => fates.get(need.key));
      const entry = byKey.get(key);
      if (before.includes("failed") || before.includes("blocked")) fates.set(key, "blocked");
      else if (signal.aborted || bugs.length > 0) fates.set(key, "cancelled");
      else if (before.includes(undefined) || (entry !== undefined && !hasRoomFor(entry))) continue;
      else if (entry === undefined) fates.set(key, "done");
      else running.set(entry, perform(entry));
      waiting.delete(key);
    }
    if (running.size === 0) break;
    await Promise.race(running.values());
  }
  if (bugs.length > 0) throw bugs[0];
  return fates;
}
