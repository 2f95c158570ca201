import type { FileStatus, RunResult } from "../plugin-api/asks.js";

/** Where deferred calls run. A failure is a `KombustionError` that holds nothing that was read. */
export interface Machine {
  /** Undefined if it is not set. */
  variable(name: string): Promise<string | undefined>;
  stat(path: string): Promise<FileStatus | null>;
  read(path: string): Promise<string>;
  write(path: string, content: string): Promise<void>;
  run(command: readonly string[]): Promise<RunResult>;
  /** Fails with a `Refusal`, so that its status is shown even if a header is secret. */
  download(url: URL, headers: ReadonlyMap<string, string>): Promise<string>;
  hostName(): Promise<string>;
  /** Undefined if there is none. IPv4 comes first. */
  addressOf(name: string): Promise<string | undefined>;
  nameOf(address: string): Promise<string | undefined>;
}

export const MACHINE_LIMITS = { seconds: 60, megabytes: 16 } as const;
