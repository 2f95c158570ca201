/** A request to the host, as data. */
interface AskRequest {
  readonly ask: string;
  readonly [detail: string]: unknown;
}

type AskError = { code: string; message: string };
type AskResult = { value: unknown } | { error: AskError };

/** Code that needs something from outside the sandbox. Run it with `yield*`. */
export type Asking<Result> = Generator<AskRequest, Result, unknown>;

function* request<Answer>(details: AskRequest): Asking<Answer> {
  try {
    return (yield details) as Answer;
  } catch (error) {
    // The error is created again here, so that its stack has the line that asked.
    throw toError(error as AskError);
  }
}

function toError({ code, message }: AskError): Error {
  return Object.assign(new Error(message), { code });
}

function resume(task: Asking<unknown>, outcome: AskResult): IteratorResult<AskRequest, unknown> {
  return "value" in outcome ? task.next(outcome.value) : task.throw(toError(outcome.error));
}

function* all<const Tasks extends readonly Asking<unknown>[]>(
  tasks: Tasks,
): Asking<{ -readonly [Index in keyof Tasks]: Tasks[Index] extends Asking<infer Result> ? Result : never }> {
  const running = tasks.map((task) => ({ task, step: task.next() }));
  let waiting = running.filter(({ step }) => !step.done);
  while (waiting.length > 0) {
    const outcomes = (yield { ask: "all", asks: waiting.map(({ step }) => step.value) }) as AskResult[];
    waiting.forEach((entry, index) => {
      entry.step = resume(entry.task, outcomes[index] as AskResult);
    });
    waiting = waiting.filter(({ step }) => !step.done);
  }
  return running.map(({ step }) => step.value) as never;
}

/** What `ask.stat` finds at a path. A symbolic link is not followed. */
export interface FileStatus {
  readonly type: "file" | "directory" | "link" | "other";
  /** The permission bits, such as `0o644`. */
  readonly mode: number;
  readonly size: number;
  readonly uid: number;
  readonly gid: number;
  /** On a playbook's host, the names for `uid` and `gid`. */
  readonly owner?: string;
  readonly group?: string;
}

/** How a program ended. */
export interface RunResult {
  /** The exit status. `ask.run` does not throw when it is other than 0. */
  readonly rc: number;
  readonly out: string;
  readonly err: string;
}

/**
 * Requests to the host. A failure is thrown back as an `Error` with a `code`: `ask-refused` without the grant,
 * `ask-unavailable` where there is no answer to give, or the code of the function that failed.
 */
export const ask = {
  /** Runs several asks side by side, in one round, and gives their results in order. */
  all,
  /** Calls the block that the user passed. */
  block: (...args: unknown[]): Asking<unknown> => request({ ask: "block", args }),
  /** Calls a core function, or one of the plugin's own by its full name. */
  call: (name: string, ...args: unknown[]): Asking<unknown> => request({ ask: "call", name, args }),
  /** Looks up a key in the project's data, and throws `not-found` without it. Needs the `lookup` grant. */
  lookup: (key: string): Asking<unknown> => request({ ask: "lookup", key }),
  /** Fills in each `%{…}` as in the project's data. Needs the `lookup` grant. */
  interpolate: (value: unknown): Asking<unknown> => request({ ask: "interpolate", value }),
  /** Describes a file on the host, or gives null if there is none. Needs the `commands` grant. */
  stat: (path: string): Asking<FileStatus | null> => request({ ask: "stat", path }),
  /** Reads a text file on the host. Needs the `commands` grant. */
  read: (path: string): Asking<string> => request({ ask: "read", path }),
  /**
   * Replaces a file on the host in one step. It keeps its owner, and its mode unless one is given. Needs the `commands`
   * grant.
   */
  write: (path: string, content: string, options?: { readonly mode?: number }): Asking<unknown> =>
    request({ ask: "write", path, content, ...options }),
  /** Runs a program on the host, given as its name and arguments, with no shell. Needs the `commands` grant. */
  run: (command: readonly string[], options?: { readonly input?: string }): Asking<RunResult> =>
    request({ ask: "run", command, ...options }),
};
