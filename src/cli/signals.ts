import type { ChildProcess } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import type { Signals } from "./system.js";

const NUMBERS = { SIGHUP: 1, SIGINT: 2, SIGTERM: 15 } as const;
type Signal = keyof typeof NUMBERS;

/**
 * The signals of the real process. Until `catch` is called, a signal ends the process outright, which is the only thing
 * that interrupts a read from a terminal or a pipe. No program that the command starts outlives it.
 */
export class ProcessSignals implements Signals {
  /** Whether a signal has asked the command to stop. */
  hasStopRequest = false;
  readonly #children = new Set<ChildProcess>();
  readonly #listeners = new Set<() => void>();
  #isCatching = false;

  constructor() {
    subscribe("child_process", (message) => {
      const { process: child } = message as { process: ChildProcess };
      this.catch();
      this.#children.add(child);
      child.once("close", () => this.#children.delete(child));
    });
  }

  catch(): void {
    if (this.#isCatching) return;
    this.#isCatching = true;
    // The handlers are never removed. A signal that comes during blocking work is delivered later, and would be lost.
    for (const signal of Object.keys(NUMBERS) as Signal[]) process.on(signal, () => this.#onSignal(signal));
  }

  onStopRequest(stop: () => void): () => void {
    this.catch();
    this.#listeners.add(stop);
    return () => void this.#listeners.delete(stop);
  }

  /** Ctrl-C reaches the children by itself, but a signal that was sent to this process alone does not. */
  stopChildren(): void {
    for (const child of this.#children) if (!leadsGroup(child)) child.kill();
  }

  #onSignal(signal: Signal): void {
    if (signal === "SIGHUP" || this.hasStopRequest || this.#listeners.size === 0) this.#endBy(signal);
    this.hasStopRequest = true;
    for (const stop of [...this.#listeners]) stop();
  }

  #endBy(signal: Signal): never {
    this.stopChildren();
    // The signal is raised again, because a shell breaks out of a loop only if the program died of it. A container's
    // first process cannot die that way, so it exits with the usual code.
    process.once("exit", () => {
      process.removeAllListeners(signal).kill(process.pid, signal);
    });
    process.exit(128 + NUMBERS[signal]);
  }
}

/** A child that leads a process group is a host's shell. It cleans up when its input ends, which a signal would prevent. */
function leadsGroup({ pid }: ChildProcess): boolean {
  try {
    return pid !== undefined && process.kill(-pid, 0);
  } catch {
    return false;
  }
}
