import type { ChildProcess } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import { showLiveLines } from "./print.js";

const SIGNALS = { SIGHUP: 1, SIGINT: 2, SIGTERM: 15 } as const;
type Signal = keyof typeof SIGNALS;

const children = new Set<ChildProcess>();
const stoppers = new Set<() => void>();
let isCatching = false;
let wasAsked = false;

/**
 * From now on a signal waits for the step in hand, such as writing files, and runs the `exit` listeners. Until then it
 * ends the process outright, which is the only thing that interrupts a read from a terminal or a pipe.
 */
export function catchSignals(): void {
  if (isCatching) return;
  isCatching = true;
  // They stay: a signal that comes during blocking work is delivered later, and would be lost with its listener.
  for (const signal of Object.keys(SIGNALS) as Signal[]) process.on(signal, () => onSignal(signal));
}

/** Makes sure that no program which the command starts outlives it. */
export function watchChildren(): void {
  subscribe("child_process", (message) => {
    const { process: child } = message as { process: ChildProcess };
    catchSignals();
    children.add(child);
    child.once("close", () => children.delete(child));
  });
}

/** Until the result is called, the first Ctrl-C or SIGTERM only calls `stop`. A second ends the process. */
export function onStopRequest(stop: () => void): () => void {
  catchSignals();
  stoppers.add(stop);
  return () => void stoppers.delete(stop);
}

export const wasAskedToStop = (): boolean => wasAsked;

/** Ctrl-C reaches them by itself, and a signal that was sent to this process alone does not. */
export function stopChildren(): void {
  for (const child of children) if (!leadsGroup(child)) child.kill();
}

/** Such a one is a host's shell. It stops its command and cleans up when its input ends, which a signal would prevent. */
function leadsGroup({ pid }: ChildProcess): boolean {
  try {
    return pid !== undefined && process.kill(-pid, 0);
  } catch {
    return false;
  }
}

function onSignal(signal: Signal): void {
  if (signal === "SIGHUP" || wasAsked || stoppers.size === 0) endBy(signal);
  wasAsked = true;
  for (const stop of [...stoppers]) stop();
}

function endBy(signal: Signal): never {
  stopChildren();
  showLiveLines([]);
  // A shell leaves a loop only if the program died of the signal. A container's first process cannot, and so exits.
  process.once("exit", () => {
    process.removeAllListeners(signal).kill(process.pid, signal);
  });
  process.exit(128 + SIGNALS[signal]);
}
