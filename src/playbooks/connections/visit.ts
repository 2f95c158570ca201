import { failure } from "../../diagnostics/diagnostic.js";
import { ChannelEnded } from "./channel.js";
import { programCommand, runCommand, shellCommand, uploadedCommand } from "./commands.js";
import type { Connection } from "./connection.js";
import type { Host } from "./host.js";
import { withProgram } from "./program.js";
import { Queue } from "./queue.js";
import { read } from "./read.js";
import type { Shell } from "./shell.js";
import type { Access, ConnectionSettings } from "./target.js";
import { write } from "./write.js";

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** One attempt at one task, with a connection to itself. */
export class Visit {
  readonly #calls = new Queue();
  #callsOpen = 0;
  #deadline: number | undefined;
  /** Why the host can no longer be used. */
  #ended: Error | undefined;
  #interrupt: (reason: Error) => void = () => {};

  constructor(
    private readonly name: string,
    private readonly connection: Connection,
    private readonly settings: ConnectionSettings,
  ) {}

  async run<Result>(access: Access, work: (host: Host) => Promise<Result>): Promise<Result> {
    const interrupted = new Promise<never>((_, reject) => {
      this.#interrupt = reject;
    });
    const timer = access.timeoutSeconds === undefined ? undefined : this.#limitTo(access.timeoutSeconds);
    try {
      const working = this.#call(() => this.connection.enter(access, this.settings)).then(() => work(this.#host()));
      const result = await Promise.race([interrupted, working]);
      if (this.#ended !== undefined) throw this.#ended;
      return result;
    } finally {
      clearTimeout(timer);
      const wasStopped = this.#ended !== undefined;
      this.#ended ??= new Error("A host was used after its task had ended.");
      // A call that was left running would answer the next task's request.
      if (wasStopped || this.#callsOpen > 0) await this.connection.close();
    }
  }

  /** `run` rejects with `reason`, once what was running on the host is gone. */
  stop(reason: Error): void {
    this.#ended ??= reason;
    this.#interrupt(this.#ended);
  }

  #limitTo(seconds: number): NodeJS.Timeout {
    const milliseconds = Math.min(seconds * 1000, LONGEST_TIMER_MS);
    this.#deadline = performance.now() + milliseconds;
    const message = `timed out after ${seconds} ${seconds === 1 ? "second" : "seconds"}`;
    const hint = "To allow more time, raise the task's `and.timeout`, or --timeout.";
    return setTimeout(() => this.stop(failure("task-timeout", message, { hint })), milliseconds);
  }

  #call<Result>(operation: () => Promise<Result>): Promise<Result> {
    this.#callsOpen++;
    return this.#calls.add(async () => {
      try {
        if (this.#ended !== undefined) throw this.#ended;
        const result = await operation();
        // The reply of a command that was killed is not its result.
        if (this.#ended !== undefined) throw this.#ended;
        return result;
      } catch (error) {
        throw this.#ended ?? (error instanceof ChannelEnded ? this.#lost(error) : error);
      } finally {
        this.#callsOpen--;
      }
    });
  }

  #lost({ message }: ChannelEnded): Error {
    return failure("unreachable", `lost the connection to ${this.name}${message && `: ${message}`}`, {
      hint: "The task may have been done in part. Check the host, and run the playbook again.",
    });
  }

  #host(): Host {
    const { connection } = this;
    const changing = <Result>(operation: (shell: Shell) => Promise<Result>): Promise<Result> =>
      this.#call(() => operation(connection.forChange()));
    return {
      system: async () => connection.system,
      stat: (path, sizeToHash) => this.#call(() => connection.stat(path, sizeToHash)),
      read: (path) => this.#call(() => read(connection.shell, path)),
      write: (path, content, options) => changing((shell) => write(shell, path, content, options)),
      run: (command, options) =>
        changing((shell) => runCommand(shell, programCommand(command, options), this.#deadline)),
      shell: (script) => changing((shell) => runCommand(shell, shellCommand(script), this.#deadline)),
      runProgram: (program, input) =>
        changing((shell) =>
          withProgram(shell, program, this.settings.env.KOMBUSTION_REMOTE_TMP, (path) =>
            runCommand(shell, uploadedCommand(path, input), this.#deadline),
          ),
        ),
    };
  }
}
