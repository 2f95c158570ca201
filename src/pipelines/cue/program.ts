import { execFile } from "node:child_process";
import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { failure } from "../../diagnostics/diagnostic.js";
import { errorCode } from "../../diagnostics/system-error.js";
import { MEGABYTE } from "../../documents/limits.js";
import { killChild } from "../../functions/kill-child.js";
import type { Workspace } from "../../host/project.js";
import { IsolatedHome } from "./scratch.js";
import { withoutSecretValues } from "./secret-errors.js";

const DEFAULT_SECONDS = 10;
const MOST_SECONDS = 3600;
const MOST_MEGABYTES = 64;

/** What cue printed. `errorOutput` is its error output, and is present only if it failed. */
export interface CueOutput {
  readonly out: string;
  readonly errorOutput?: string;
}

interface RunOptions {
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  readonly signal?: AbortSignal | undefined;
  /** In milliseconds. */
  readonly timeout?: number;
}

/** The `cue` binary. */
export class Cue {
  readonly #program: string;
  readonly #seconds: number;
  readonly #home: IsolatedHome;

  constructor(readonly workspace: Workspace) {
    this.#home = new IsolatedHome(workspace);
    const { KOMBUSTION_CUE: named, KOMBUSTION_CUE_TIMEOUT: limit } = workspace.variables;
    this.#program = named?.includes("/") ? resolve(workspace.directory, named) : named || "cue";
    this.#seconds = limit ? Number(limit) : DEFAULT_SECONDS;
    if (this.#seconds > 0 && this.#seconds <= MOST_SECONDS) return;
    const message = `KOMBUSTION_CUE_TIMEOUT must be a number above 0 and at most ${MOST_SECONDS}.`;
    throw failure("bad-setting", message, { hint: "Correct it or unset it." });
  }

  /** Runs cue for a script: in an empty folder, with no registry and no environment, under the time limit. */
  isolated(args: readonly string[], input: string, signal?: AbortSignal): Promise<CueOutput> {
    return this.#home.use((home, cwd) => {
      const env = { PATH: this.workspace.variables.PATH, HOME: home, CUE_REGISTRY: "none" };
      return this.#run(args, input, { cwd, env, signal, timeout: this.#seconds * 1000 });
    });
  }

  /** Runs cue for the user's own packages, as their shell would. */
  inFolder(folder: string, args: readonly string[], input = ""): Promise<CueOutput> {
    return this.#run(args, input, { cwd: resolve(this.workspace.directory, folder), env: this.workspace.variables });
  }

  /** Settles only once cue has ended, so that its folder can be removed. */
  #run(args: readonly string[], input: string, { cwd, env, signal, timeout }: RunOptions): Promise<CueOutput> {
    return new Promise((resolveRun, reject) => {
      const cancelled = (): void => reject(failure("cancelled", "Cancelled."));
      if (signal?.aborted) return cancelled();
      const options = { cwd, env, maxBuffer: MOST_MEGABYTES * MEGABYTE, killSignal: "SIGKILL" } as const;
      const child = execFile(this.#program, args, options, (error, out, err) => {
        cancelDeadline?.();
        signal?.removeEventListener("abort", kill);
        if (signal?.aborted) cancelled();
        else if (error === null) resolveRun({ out });
        else if (typeof error.code === "number") {
          const shown = withoutSecretValues(err.trim(), !input || input.includes('"Secret"'));
          resolveRun({ out, errorOutput: shown || `cue exited with ${error.code}` });
        } else reject(this.#explain(error));
      });
      const kill = (): void => killChild(child);
      const cancelDeadline = timeout === undefined ? undefined : this.workspace.clock.after(timeout, kill);
      signal?.addEventListener("abort", kill);
      // cue may end before it has read all of its input.
      child.stdin?.on("error", () => {}).end(input);
    });
  }

  #explain(error: Error & { killed?: boolean; signal?: string }): Error {
    if (error instanceof RangeError)
      return failure("cue-limit", `cue printed more than the limit of ${MOST_MEGABYTES} MB.`, {
        hint: "Make the response smaller.",
      });
    if (error.killed) {
      return failure("cue-limit", `cue ran past the limit of ${this.#seconds} s.`, {
        hint: "Look for a comprehension that is far too large, or raise KOMBUSTION_CUE_TIMEOUT.",
      });
    }
    if (error.signal)
      return failure("cue-limit", `cue was ended by ${error.signal}.`, { hint: "It may have run out of memory." });
    const { KOMBUSTION_CUE: named } = this.workspace.variables;
    if (named && isFolder(resolve(this.workspace.directory, named))) {
      return failure("no-cue", `KOMBUSTION_CUE names a folder, ${named}.`, {
        hint: `Give the path of the program itself, such as ${join(resolve(this.workspace.directory, named), "cue")}.`,
      });
    }
    if (errorCode(error) === "EACCES") {
      return failure("no-cue", `There is no permission to run ${this.#program}.`, {
        hint: "Make it executable, or give another path in KOMBUSTION_CUE.",
      });
    }
    const where =
      this.#program === "cue" ? "is not on PATH" : `cannot be started from ${this.#program} (${errorCode(error)})`;
    return failure("no-cue", `This needs the cue program, which ${where}.`, {
      hint: "Install it with micromamba install -c conda-forge cue, or from https://cuelang.org/docs/introduction/installation/. KOMBUSTION_CUE can give its path.",
    });
  }
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}
