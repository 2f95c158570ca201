import { failure, KombustionError } from "../../diagnostics/diagnostic.js";
import type { Host } from "../connections/host.js";
import { LOCALHOST } from "../inventory/inventory.js";
import type { WaitingHost } from "../modules/checks/asks.js";
import { inSeconds } from "../modules/checks/seconds.js";
import { CallError } from "../modules/contract.js";
import type { TaskDestination } from "./destination.js";
import { readFacts } from "./lookup-facts.js";
import type { TaskContext } from "./task-context.js";

const MAX_TIMER_MS = 2 ** 31 - 1;

/** Runs one attempt at a task whose module waits. The task's time limit covers all of its calls and pauses. */
export async function withWaitingHost<T>(
  { run, host, task, isHandler }: TaskContext,
  { target, sessionOptions: { timeoutSeconds, ...options } }: TaskDestination,
  work: (host: Host) => Promise<T>,
): Promise<T> {
  async function within<Result>(
    outer: AbortSignal,
    seconds: number | undefined,
    limited: (signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    if (seconds === undefined) return limited(outer);
    const limit = new AbortController();
    const hint = "To allow more time, raise the task's `and.timeout`, or --timeout.";
    const cancel = run.clock.after(Math.min(seconds * 1000, MAX_TIMER_MS), () =>
      limit.abort(failure("task-timeout", `timed out after ${inSeconds(seconds)}`, { hint })),
    );
    return limited(AbortSignal.any([outer, limit.signal])).finally(cancel);
  }

  // A limit starts once the host is connected, as it does for any other task.
  await run.connections.use(target, { ...options, timeoutSeconds }, async () => {});
  return within(new AbortController().signal, timeoutSeconds, (timeLimit) => {
    const use = <Result>(call: (on: Host) => Promise<Result>, signal = timeLimit): Promise<Result> =>
      run.connections.use(target, { ...options, signal }, call);
    const stopping = AbortSignal.any([timeLimit, run.signal]);
    const throwIfStopped = (): void => {
      if (run.signal.aborted) throw failure("interrupted", "interrupted");
      timeLimit.throwIfAborted();
    };
    const subscription = isHandler ? task.subscription : undefined;
    const checkpointKey = JSON.stringify([task.tag, task.name, target.name]);

    const waitingHost: WaitingHost = {
      system: () => use((on) => on.system()),
      stat: (...args) => use((on) => on.stat(...args)),
      run: (...args) => use((on) => on.run(...args)),
      shell: (...args) => use((on) => on.shell(...args)),
      now: () => run.clock.now() / 1000,
      async pause(seconds) {
        if (seconds > 0 && !run.settings.isSimulated)
          await run.clock.sleep(seconds * 1000, stopping).catch(throwIfStopped);
      },
      tryShell: (script, seconds) =>
        within(timeLimit, seconds, (signal) =>
          use((on) => on.shell(script), signal).catch((error) => {
            throwIfStopped();
            if (!(error instanceof KombustionError || error instanceof CallError)) throw error;
            return { reason: error.message, isLate: signal.aborted };
          }),
        ),
      isLocal: () => target.ssh === undefined,
      controllerShell: (script) =>
        run.connections.use({ name: LOCALHOST, ssh: undefined }, { directory: run.directory }, (on) =>
          on.shell(script),
        ),
      lastCheckpoint: () => subscription && run.handlers.lastCheckpoint(subscription, host, checkpointKey),
      checkpoint(value) {
        if (subscription !== undefined) run.handlers.checkpoint(subscription, host, checkpointKey, value, run);
      },
      async refreshFacts() {
        const state = run.host(target.name);
        if (state === undefined) return;
        const { facts } = state.functionContext;
        // Adding even no facts drops those that lookups have gathered for themselves.
        if (!facts.has("jet_os_type")) return state.addFacts(new Map());
        state.addFacts(await use((on) => readFacts(on, { facter: facts.has("facter"), ohai: facts.has("ohai") })));
      },
    };
    return work(waitingHost as unknown as Host);
  });
}
