import { execFile } from "node:child_process";
import { mkdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { failure } from "../../diagnostics/diagnostic.js";
import { errorCode, fileFailure } from "../../diagnostics/system-error.js";
import { MEGABYTE } from "../../documents/limits.js";
import type { Workspace } from "../../host/project.js";
import { temporaryFolder } from "../../host/temporary-folder.js";
import { withoutSecretValues } from "./secret-errors.js";

const DEFAULT_SECONDS = 10;
const MOST_SECONDS = 3600;
const MOST_MEGABYTES = 64;

/** What cue printed. `complaint` is present only if it failed. */
export interface CueOutput {
  readonly out: string;
  readonly complaint?: string;
}

/** The `cue` binary. */
export class Cue {
  readonly #program: string;
  readonly #seconds: number;

  constructor(private readonly workspace: Workspace) {
    const { KOMBUSTION_CUE: named, KOMBUSTION_CUE_TIMEOUT: limit } = workspace.variables;
    this.#program = named?.includes("/") ? resolve(workspace.directory, named) : named || "cue";
    this.#seconds = limit ? Number(limit) : DEFAULT_SECONDS;
    if (this.#seconds > 0 && this.#seconds <= MOST_SECONDS) return;
    const message = `KOMBUSTION_CUE_TIMEOUT must be a number above 0 and at most ${MOST_SECONDS}.`;
    throw failure("bad-setting", message, { hint: "Correct it or unset it." });
  }

  /** For a script: it runs in an empty folder, with no registry and none of the environment, under the time limit. */
  isolated(args: readonly string[], input: string, signal?: AbortSignal): Promise<CueOutput> {
    const home = scratchFolder();
    const env = { PATH: this.workspace.variables.PATH, HOME: home, CUE_REGISTRY: "none" };
    return this.#run(args, input, { cwd: join(home, "empty"), env, signal, timeout: this.#seconds * 1000 });
  }

  /** For the user's own packages: it runs as it would in their shell. */
  inFolder(folder: string, args: readonly string[], input = ""): Promise<CueOutput> {
    return this.#run(args, input, { cwd: resolve(this.workspace.directory, folder), env: this.workspace.variables });
  }

  #run(
    args: readonly string[],
    input: string,
    options: { cwd: string; env: NodeJS.ProcessEnv; signal?: AbortSignal; timeout?: number },
  ): Promise<CueOutput> {
    return new Promise((settle, reject) => {
      const limits = { maxBuffer: MOST_MEGABYTES * MEGABYTE, killSignal: "SIGKILL" } as const;
      const { stdin } = execFile(this.#program, args, { ...options, ...limits }, (error, out, err) => {
        if (error === null) settle({ out });
        else if (typeof error.code === "number")
          settle({
            out,
            complaint:
              withoutSecretValues(err.trim(), !input || input.includes('"Secret"')) || `cue exited with ${error.code}`,
          });
        else reject(this.#explain(error));
      });
      // It may end before it has read it all.
      stdin?.on("error", () => {}).end(input);
    });
  }

  #explain(error: Error & { killed?: boolean; signal?: string }): Error {
    if (error.name === "AbortError") return failure("cancelled", "Cancelled.");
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

let scratch: string | undefined;

function scratchFolder(): string {
  if (scratch !== undefined) return scratch;
  const made = temporaryFolder("cue").path;
  try {
    // cue looks upwards for a module whose files it may import. An empty cue.mod ends that search here.
    for (const name of ["cue.mod", "empty"]) mkdirSync(join(made, name));
    scratch = made;
    return made;
  } catch (error) {
    throw fileFailure("write", made, error);
  }
}
