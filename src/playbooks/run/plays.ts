import { treeOf } from "../language/tree.js";
import { Batch } from "./batch.js";
import { ungrouped } from "./batch-handlers.js";
import type { RunContext } from "./context.js";
import type { PendingHandler, Recap } from "./events.js";
import type { HostState } from "./host-state.js";
import { OnceOutcomes } from "./run-once.js";
import type { SelectedPlay } from "./select.js";

/** What the plays so far have left for the recap. */
interface Progress {
  readonly pending: PendingHandler[];
  /** The hosts that have begun a play, less those that wait for their batch of the current one. */
  readonly started: Set<HostState>;
  readonly alwaysNotRun: Set<HostState>;
}

export async function runPlays(selected: readonly SelectedPlay[], run: RunContext): Promise<Recap> {
  const progress: Progress = { pending: [], started: new Set(), alwaysNotRun: new Set() };
  let stopped: string | undefined;
  for (const one of selected) {
    stopped = await runPlay(one, run, progress, one === selected.at(-1));
    if (stopped !== undefined) break;
  }
  const hosts = [...new Set(selected.flatMap((one) => one.hosts))].sort().map((name) => run.host(name) as HostState);
  const namesIfAny = (counts: (host: HostState) => boolean): string[] | undefined =>
    hosts.some(counts) ? hosts.filter(counts).map(({ name }) => name) : undefined;
  return {
    hosts: Object.fromEntries(hosts.map(({ name, counts }) => [name, counts])),
    failed: namesIfAny(({ hasFailed }) => hasFailed) ?? [],
    rescued: namesIfAny(({ counts, hasFailed }) => counts.rescued !== undefined && !hasFailed),
    pending: progress.pending,
    stopped,
    notStarted: namesIfAny((host) => !progress.started.has(host)),
    alwaysNotRun: namesIfAny((host) => progress.alwaysNotRun.has(host)),
  };
}

/** Returns the reason if the run must stop. */
async function runPlay(
  { play, hosts: names, steps, batchSize }: SelectedPlay,
  run: RunContext,
  progress: Progress,
  isLast: boolean,
): Promise<string | undefined> {
  const hosts = names.map((name) => run.host(name) as HostState).filter(({ hasFailed }) => !hasFailed);
  if (hosts.length === 0) return `Every host of the play ${play.name} has failed, so the run stopped there.`;
  const nodes = treeOf(steps).flatMap(ungrouped);
  const once = new OnceOutcomes();
  const batches = Math.ceil(hosts.length / batchSize);
  for (const host of hosts) progress.started.delete(host);
  for (let batch = 1; batch <= batches; batch++) {
    const members = hosts.slice((batch - 1) * batchSize, batch * batchSize);
    for (const host of members) progress.started.add(host);
    run.emit({
      event: "play",
      playbook: play.playbook,
      play: play.name,
      hosts: members.map(({ name }) => name),
      batch,
      batches,
    });
    const where = `${batches > 1 ? `batch ${batch} of ` : ""}the play ${play.name}`;
    const result = await new Batch(members, nodes, play, run, once, where)
      .perform()
      .finally(() => run.connections.close());
    for (const left of result.pending) progress.pending.push(left);
    for (const host of result.alwaysNotRun) progress.alwaysNotRun.add(host);
    if (run.signal.aborted) return "The run was interrupted.";
    if (result.stopped !== undefined) return result.stopped;
    // A fault that takes down a whole batch must not be rolled out to the next, unless the play allows that.
    const isAllowed = play.maxFailPercentage === 100 || (isLast && batch === batches);
    if (members.every(({ hasFailed }) => hasFailed) && !isAllowed)
      return `Every host of ${where} failed, so the run stopped there.`;
  }
  return undefined;
}
