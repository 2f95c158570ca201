import type { FileStatus, RunResult } from "../plugin-api/asks.js";

/** What the `commands` grant reaches. A failure is a `KombustionError` that holds nothing that was read. */
export interface Commands {
  stat(path: string): Promise<FileStatus | null>;
  read(path: string): Promise<string>;
  write(path: string, content: string, mode?: number): Promise<void>;
  run(command: readonly string[], input?: string): Promise<RunResult>;
}

/** Where deferred calls run. */
export interface Machine extends Commands {
  /** An environment variable, or undefined if it is not set. */
  variable(name: string): Promise<string | undefined>;
  /** Fails with a `CallError`, so that the HTTP status is shown even if a header is secret. */
  download(url: URL, headers: ReadonlyMap<string, string>): Promise<string>;
  hostName(): Promise<string>;
  /** Undefined if the name has no address. IPv4 is preferred. */
  addressOf(name: string): Promise<string | undefined>;
  nameOf(address: string): Promise<string | undefined>;
}

export const MACHINE_LIMITS = { seconds: 60, megabytes: 16 } as const;

export const TOO_SLOW = `the answer took longer than the limit of ${MACHINE_LIMITS.seconds} s`;
