import type { Asking, RunResult } from "../../plugin-api/asks.js";
import type { Verdict } from "../../plugin-api/module.js";
import type { Host, ProgramOptions } from "../connections/host.js";
import { CallError } from "./contract.js";

/** A call of one of the host's methods, as data. */
export interface HostAsk {
  readonly ask: keyof Host;
  readonly args: readonly unknown[];
  /** Whether the ask may change the host. If so, it is refused in a query and in a plan. */
  readonly writes: boolean;
}

/** A query's verdict, with the fields that only a built-in module may add. */
export interface QueryResult extends Verdict {
  /** Notes for the user, which must hold no secret. Unlike the diff, `--expect` does not compare them. */
  readonly notes?: readonly string[];
  /** Whether the diff's new lines are private, whatever the file is now. */
  readonly isPrivate?: boolean;
}

function asking<Name extends keyof Host>(ask: Name, writes: boolean) {
  return function* (...args: Parameters<Host[Name]>): Asking<Awaited<ReturnType<Host[Name]>>> {
    return (yield { ask, args, writes } satisfies HostAsk) as Awaited<ReturnType<Host[Name]>>;
  };
}

/** The failure of a program, with what it printed. */
export function exitFailure(program: string, { rc, out, err }: RunResult): CallError {
  if (rc === 127) return new CallError(`${program} is not installed on the host`, { detail: err.trim() || undefined });
  return new CallError(`${program} exited with ${rc}`, { detail: `${out}\n${err}`.trim() || undefined });
}

function succeeding(writes: boolean) {
  return function* (command: readonly string[], options?: ProgramOptions): Asking<string> {
    const result = yield* asking("run", writes)(command, options);
    if (result.rc !== 0) throw exitFailure(command[0] as string, result);
    return result.out;
  };
}

/** The only asks that a built-in module may make. A host answers one at a time, so there is no `ask.all`. */
export const host = {
  system: asking("system", false),
  stat: asking("stat", false),
  statAll: asking("statAll", false),
  read: asking("read", false),
  /** Runs a program that only reads, whatever its exit status. */
  probe: asking("run", false),
  /** Runs a program that only reads and must succeed, and gives its output. */
  output: succeeding(false),
  /** Runs a program that changes the host and must succeed, and gives its output. */
  change: succeeding(true),
  /** Runs a program that changes the host, whatever its exit status. */
  attempt: asking("run", true),
  write: asking("write", true),
  // These two leave nothing behind. An apply's query uses them, so that a refused file notifies nobody. No plan may.
  validate: asking("validate", false),
  scratch: asking("scratch", false),
  shell: asking("shell", true),
  runProgram: asking("runProgram", true),
};
