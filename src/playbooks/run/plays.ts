import { mapConcurrently } from "../../host/runtime/map-concurrently.js";
import type { Play, PlayStep } from "../language/model.js";
import { namesOf, runTask } from "../tasks/task-run.js";
import type { RunContext } from "./context.js";
import type { PendingHandler, Recap } from "./events.js";
import type { HostState } from "./host-state.js";
import type { SelectedPlay } from "./select.js";

export async function runPlays(selected: readonly SelectedPlay[], run: RunContext): Promise<Recap> {
  const pending: PendingHandler[] = [];
  let stopped: string | undefined;
  for (const one of selected) {
    stopped = await runPlay(one, run, pending, one === selected.at(-1));
    if (stopped !== undefined) break;
  }
  const hosts = [...new Set(selected.flatMap((one) => one.hosts))].sort().map((name) => run.host(name) as HostState);
  return {
    hosts: Object.fromEntries(hosts.map(({ name, counts }) => [name, counts])),
    failed: hosts.filter(({ hasFailed }) => hasFailed).map(({ name }) => name),
    pending,
    stopped,
  };
}

/** Returns the reason if the run must stop. */
async function runPlay(
  { play, hosts: names, steps }: SelectedPlay,
  run: RunContext,
  pending: PendingHandler[],
  isLast: boolean,
): Promise<string | undefined> {
  const hosts = names.map((name) => run.host(name) as HostState).filter(({ hasFailed }) => !hasFailed);
  if (hosts.length === 0) return `Every host of the play ${play.name} has failed, so the run stopped there.`;
  const size = play.batchSize ?? run.settings.batchSize ?? hosts.length;
  const batches = Math.ceil(hosts.length / size);
  for (let batch = 1; batch <= batches; batch++) {
    const members = hosts.slice((batch - 1) * size, batch * size);
    run.emit({
      event: "play",
      playbook: play.playbook,
      play: play.name,
      hosts: members.map(({ name }) => name),
      batch,
      batches,
    });
    for (const left of await runBatch(members, play, steps, run).finally(() => run.connections.close()))
      pending.push(left);
    if (run.signal.aborted) return "The run was interrupted.";
    // A fault that takes down a whole batch must not be rolled out to the next.
    if (members.every(({ hasFailed }) => hasFailed) && !(isLast && batch === batches))
      return `Every host of ${batches > 1 ? `batch ${batch} of ` : ""}the play ${play.name} failed, so the run stopped there.`;
  }
  return undefined;
}

/** Runs each task on all the hosts before the next task. Returns the handlers that are still pending. */
async function runBatch(
  hosts: readonly HostState[],
  play: Play,
  steps: readonly PlayStep[],
  run: RunContext,
): Promise<PendingHandler[]> {
  const { threads, isPlanning } = run.settings;
  const finished = new Map(hosts.map((host) => [host, new Set<PlayStep>()]));
  const handlers = play.steps.filter(({ isHandler }) => isHandler);
  const isPending = (name: string, host: HostState): boolean =>
    handlers.some((step) => step.task.subscription === name && !finished.get(host)?.has(step));
  for (const host of hosts) await run.handlers.startPlay(host, play, run);
  for (const step of steps) {
    const subscription = step.isHandler ? step.task.subscription : undefined;
    const due = hosts.filter(
      ({ hasFailed, notified }) => !hasFailed && (subscription === undefined || notified.has(subscription)),
    );
    if (due.length === 0 || run.signal.aborted) continue;
    const names = namesOf(step);
    run.emit({ event: "task", ...names, file: step.task.place.file, line: step.task.place.line });
    await mapConcurrently(due, threads, async (host) => {
      if (run.signal.aborted) return;
      run.emit({ event: "start", host: host.name, ...names });
      await runTask(step, host, play, run);
      run.emit({ event: "finish", host: host.name, ...names });
      if (subscription === undefined || host.hasFailed || run.signal.aborted) return;
      finished.get(host)?.add(step);
      if (!isPending(subscription, host)) run.handlers.finish(subscription, host, run);
    });
  }
  return hosts
    .filter((host) => !isPlanning || !(host.hasFailed || run.signal.aborted))
    .flatMap((host) =>
      [...host.notified]
        .filter((name) => isPending(name, host))
        .map((name) => ({
          host: host.name,
          play: play.name,
          notify: name,
          unrecorded: isPlanning || run.handlers.isRecorded(name, host) ? undefined : true,
        })),
    );
}
