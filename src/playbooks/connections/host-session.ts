import { failure } from "../../diagnostics/diagnostic.js";
import type { RunResult } from "../../plugin-api/asks.js";
import { ChannelEnded } from "./channel.js";
import { programCommand, runCommand, type ShellCommand, shellCommand, uploadedCommand } from "./commands.js";
import type { HostConnection } from "./connection.js";
import { relativePathRefusal } from "./fallback-folder.js";
import type { Host, ProgramOptions } from "./host.js";
import { type LeftRunningState, waitFor, withLeftRunningNote } from "./left-running.js";
import { withProgram } from "./program.js";
import { Queue } from "./queue.js";
import { read } from "./read.js";
import { makeScratch, removeScratch } from "./scratch.js";
import type { Shell } from "./shell.js";
import { statAll } from "./stat-all.js";
import type { ConnectionSettings, SessionOptions } from "./target.js";
import { write } from "./write.js";
import { withCandidate } from "./write-candidate.js";

const MAX_TIMER_MS = 2 ** 31 - 1;

/** One attempt at one task. The session has sole use of its connection. */
export class HostSession {
  readonly #calls = new Queue();
  #callsOpen = 0;
  #hasScratch = false;
  #deadline: number | undefined;
  /** Set from the start of a command until its reply. */
  #running: { readonly mustFinish: boolean } | undefined;
  /** Whether the task is waiting for `state.leftRunning`, which this task or an earlier one started. */
  #awaitsProgram = false;
  /** Why the host can no longer be used. */
  #ended: Error | undefined;
  #interrupt: (reason: Error) => void = () => {};

  constructor(
    private readonly name: string,
    private readonly connection: HostConnection,
    private readonly settings: ConnectionSettings,
    private readonly state: LeftRunningState,
  ) {}

  async run<Result>(sessionOptions: SessionOptions, work: (host: Host) => Promise<Result>): Promise<Result> {
    const interrupted = new Promise<never>((_, reject) => {
      this.#interrupt = reject;
    });
    const cancelDeadline =
      sessionOptions.timeoutSeconds === undefined ? undefined : this.#limitTo(sessionOptions.timeoutSeconds);
    try {
      const working = this.#call(() => this.connection.enter(sessionOptions, this.settings)).then(() =>
        work(this.#host()).finally(() => this.#removeScratch()),
      );
      const result = await Promise.race([interrupted, working]);
      if (this.#ended !== undefined) throw this.#ended;
      return result;
    } catch (error) {
      const { leftRunning } = this.state;
      throw this.#awaitsProgram && leftRunning ? withLeftRunningNote(error, leftRunning) : error;
    } finally {
      cancelDeadline?.();
      const wasStopped = this.#ended !== undefined;
      this.#ended ??= new Error("A host was used after its task had ended.");
      // The connection is closed if a call is unfinished, because its reply would answer the next task's request.
      if (this.#running?.mustFinish) await this.connection.leaveCommand();
      else if (this.#running) await this.connection.stopCommand();
      else if (wasStopped || this.#callsOpen > 0) await this.connection.close();
    }
  }

  /** Makes `run` reject with `reason`, once the command on the host has been stopped or left to finish. */
  stop(reason: Error): void {
    this.#ended ??= reason;
    this.#interrupt(this.#ended);
  }

  get #secondsLeft(): number | undefined {
    return this.#deadline === undefined ? undefined : (this.#deadline - this.settings.clock.now()) / 1000;
  }

  /** Returns the function that cancels the time limit. */
  #limitTo(seconds: number): () => void {
    const { clock } = this.settings;
    const milliseconds = Math.min(seconds * 1000, MAX_TIMER_MS);
    this.#deadline = clock.now() + milliseconds;
    const message = `timed out after ${seconds} ${seconds === 1 ? "second" : "seconds"}`;
    const hint = "To allow more time, raise the task's `and.timeout`, or --timeout.";
    return clock.after(milliseconds, () => this.stop(failure("task-timeout", message, { hint })));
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

  /** Sets `#running` during the operation, and leaves it set if the connection closes before the reply. */
  async #whileRunning<Result>(mustFinish: boolean, operation: () => Promise<Result>): Promise<Result> {
    if (this.#ended !== undefined) throw this.#ended;
    this.#running = { mustFinish };
    try {
      return await operation();
    } finally {
      if (this.connection.isOpen) this.#running = undefined;
    }
  }

  #runCommand(shell: Shell, command: ShellCommand): Promise<RunResult> {
    return this.#whileRunning(command.mustFinish === true, () => runCommand(shell, command, this.#secondsLeft));
  }

  async #runArguments(shell: Shell, words: readonly string[], options: ProgramOptions | undefined): Promise<RunResult> {
    const { connection, state } = this;
    const command = programCommand(words, options);
    const [program = ""] = words;
    if (program.includes("/")) this.#checkPath(program);
    const earlier = state.leftRunning;
    try {
      if (earlier !== undefined) {
        this.#awaitsProgram = true;
        await this.#whileRunning(false, () => waitFor(shell, earlier, this.#secondsLeft));
        if (this.#ended !== undefined) throw this.#ended;
      }
      this.#awaitsProgram = command.mustFinish === true;
      state.leftRunning = command.mustFinish ? { program, shellPid: connection.loginPid } : undefined;
      return await this.#runCommand(shell, command);
    } finally {
      if (connection.isOpen) {
        this.#awaitsProgram = false;
        if (state.leftRunning !== earlier) state.leftRunning = undefined;
      }
    }
  }

  /** If the task was stopped, the shell removes the folder as it exits. */
  async #removeScratch(): Promise<void> {
    if (this.#hasScratch && this.connection.isOpen) await this.#call(() => removeScratch(this.connection.shell));
  }

  #checkPath(path: string): string {
    const { inaccessibleFolder } = this.connection;
    if (inaccessibleFolder !== undefined && !path.startsWith("/")) throw relativePathRefusal(path, inaccessibleFolder);
    return path;
  }

  #host(): Host {
    const { connection } = this;
    const changing = <Result>(operation: (shell: Shell) => Promise<Result>): Promise<Result> =>
      this.#call(() => operation(connection.forChange()));
    return {
      system: async () => connection.system,
      stat: (path, sizeToHash) => this.#call(() => connection.stat(this.#checkPath(path), sizeToHash)),
      statAll: (requests) =>
        this.#call(() => {
          for (const { path } of requests) this.#checkPath(path);
          return statAll(connection.shell, requests);
        }),
      read: (path) => this.#call(() => read(connection.shell, this.#checkPath(path))),
      write: (path, content, options) => changing((shell) => write(shell, this.#checkPath(path), content, options)),
      validate: (path, content, options, script) =>
        changing((shell) =>
          withCandidate(shell, this.#checkPath(path), content, options, (copy) =>
            this.#runCommand(shell, shellCommand(script(copy), true)),
          ),
        ),
      scratch: (parent) =>
        changing((shell) => {
          this.#hasScratch = true;
          return makeScratch(shell, this.#checkPath(parent));
        }),
      run: (words, options) => changing((shell) => this.#runArguments(shell, words, options)),
      shell: (script, needsAllOutput) =>
        changing((shell) => this.#runCommand(shell, shellCommand(script, needsAllOutput))),
      runProgram: (program, input) =>
        changing((shell) =>
          withProgram(shell, program, this.settings.env.KOMBUSTION_REMOTE_TMP, (path) =>
            this.#runCommand(shell, uploadedCommand(path, input)),
          ),
        ),
    };
  }
}
