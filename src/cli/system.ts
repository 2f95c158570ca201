import type { Readable, Writable } from "node:stream";
import type { Clock } from "../host/clock.js";

export type OutputStream = Writable & { readonly isTTY?: boolean; readonly columns?: number; readonly rows?: number };

/** What a command may do about signals. */
export interface Signals {
  /** From now on a signal waits for the step in hand, such as writing files, before it ends the process. */
  catch(): void;
  /** Until the result is called, the first Ctrl-C or SIGTERM only calls `stop`. A second ends the process. */
  onStopRequest(stop: () => void): () => void;
  /** Ends the programs that the command has started. */
  stopChildren(): void;
}

/** The process that a command line runs in. `main.ts` gives the real one, and tests give one of their own. */
export interface System {
  readonly stdin: Readable & { readonly isTTY?: boolean };
  readonly stdout: OutputStream;
  readonly stderr: OutputStream;
  readonly variables: Readonly<Record<string, string | undefined>>;
  readonly clock: Clock;
  readonly signals: Signals;
  /** The working directory. Throws if it no longer exists. */
  directory(): string;
}
