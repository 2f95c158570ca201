import type { Asking, RunResult } from "../../../plugin-api/asks.js";
import type { Host } from "../../connections/host.js";

/** Why a command gave no result. */
export interface NoReply {
  readonly reason: string;
  readonly isLate: boolean;
}

/** The host of a module with `waits`. Each call takes the connection anew, so a pause holds up no other task. */
export interface WaitingHost extends Pick<Host, "system" | "stat" | "run" | "shell"> {
  /** In seconds. */
  now(): number;
  pause(seconds: number): Promise<void>;
  /** Runs shell text on a host that may be down. The limit covers connecting too. */
  tryShell(script: string, seconds: number): Promise<RunResult | NoReply>;
  /** Whether the host is reached without SSH. */
  isLocal(): boolean;
  /** Runs shell text on the controller. */
  controllerShell(script: string): Promise<RunResult>;
  /** For a handler that only earlier runs have notified: what `checkpoint` was last given in one of them. */
  lastCheckpoint(): string | undefined;
  /** Keeps a text for as long as the handler is pending. It does nothing for any other task. */
  checkpoint(value: string): void;
  /** Replaces the facts that were gathered so far. */
  refreshFacts(): Promise<void>;
}

function asking<Name extends keyof WaitingHost>(ask: Name, writes = false) {
  return function* (...args: Parameters<WaitingHost[Name]>): Asking<Awaited<ReturnType<WaitingHost[Name]>>> {
    const request = { ask, args, writes };
    return (yield request) as Awaited<ReturnType<WaitingHost[Name]>>;
  };
}

/** Runs shell text that its author says only reads. Any module may ask this. */
export const readOnlyShell = asking("shell");

/** The further asks of a module with `waits`. */
export const waiting = {
  now: asking("now"),
  pause: asking("pause"),
  tryShell: asking("tryShell", true),
  isLocal: asking("isLocal"),
  controllerShell: asking("controllerShell"),
  lastCheckpoint: asking("lastCheckpoint"),
  checkpoint: asking("checkpoint", true),
  refreshFacts: asking("refreshFacts"),
};
