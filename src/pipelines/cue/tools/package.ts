import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { failure, type KombustionError } from "../../../diagnostics/diagnostic.js";
import type { SourceText } from "../../../diagnostics/source-text.js";
import { errorCode, fileFailure } from "../../../diagnostics/system-error.js";
import { readSource, readText } from "../../../documents/files.js";
import { temporaryFolder } from "../../../host/temporary-folder.js";
import type { Cue, CueOutput } from "../program.js";

const MODULE_FILE = "cue.mod/module.cue";
const NO_VERSION = "no language version declared";
// The last language version whose module files did not have to name one.
const ASSUMED_VERSION = "v0.8.0";
const POSITION = /^( {4})(\.\.?\/.*)(:\d+:\d+)$/gm;

/** A hint, or a function that chooses one from cue's error. */
type Hint = string | ((cause: string) => string | undefined);

/** A folder of the user's CUE. cue runs at the root of its module, wherever the command was started. */
export class CuePackage {
  /** The names of the files that cue may load from it. */
  readonly files: readonly string[];
  readonly #root: string;
  readonly #argument: string;

  /** `folder` is as the user wrote it, relative to `directory`. */
  constructor(
    private readonly cue: Cue,
    private readonly directory: string,
    readonly folder: string,
  ) {
    const path = resolve(directory, folder);
    this.files = namesIn(path, folder).filter((name) => /^[^._].*\.cue$/.test(name));
    this.#root = moduleRoot(path) ?? path;
    // Without the dot, cue takes it for an import path.
    this.#argument = `./${relative(this.#root, path)}`;
  }

  /** Reads one of `files`. */
  read(name: string): SourceText {
    return readSource(this.directory, join(this.folder, name));
  }

  /** What cue prints for the package, or else a failure that starts with `job`. */
  async output(args: readonly string[], job: string, hint?: Hint): Promise<string> {
    const { out, errorOutput } = await this.#run([...args, this.#argument], "");
    if (errorOutput === undefined) return out;
    throw this.#failure(errorOutput, job, hint);
  }

  /** The package as one file, with what it imports from outside the standard library copied in. */
  asOneFile(hint?: Hint): Promise<string> {
    if (this.files.length > 0) return this.output(["def", "--inline-imports"], `Cannot load ${this.folder}`, hint);
    throw failure("no-cue-files", `There is no .cue file in ${this.folder}.`, {
      hint: "Name the folder of one CUE package.",
    });
  }

  /** Runs cue on `text` in place of the package, with the same imports at hand. */
  runOn(text: string, args: readonly string[]): Promise<CueOutput> {
    return this.#run([...args, "-"], text);
  }

  async #run(args: readonly string[], input: string): Promise<CueOutput> {
    const output = await this.cue.inFolder(this.#root, args, input);
    if (!output.errorOutput?.includes(NO_VERSION)) return output;
    const { path: standIn, remove } = temporaryFolder("module", this.cue.workspace);
    try {
      linkWithVersion(this.#root, standIn);
      return await this.cue.inFolder(standIn, args, input);
    } finally {
      remove();
    }
  }

  #failure(errorOutput: string, job: string, hint: Hint | undefined): KombustionError {
    const cause = errorOutput.replace(
      POSITION,
      (_all, indent, file, line) => `${indent}${relative(this.directory, resolve(this.#root, file))}${line}`,
    );
    return failure("cue", `${job}: ${cause}`, {
      hint: hintFor(cause) ?? (typeof hint === "function" ? hint(cause) : hint),
    });
  }
}

function namesIn(path: string, folder: string): string[] {
  try {
    return readdirSync(path);
  } catch (error) {
    if (errorCode(error) !== "ENOTDIR") throw fileFailure("read", folder, error);
    throw failure("cannot-read", `${folder} is not a folder.`, { hint: "Name the folder of one CUE package." });
  }
}

function moduleRoot(path: string): string | undefined {
  if (existsSync(join(path, "cue.mod"))) return path;
  return dirname(path) === path ? undefined : moduleRoot(dirname(path));
}

/**
 * cue refuses a module file with no language version. `standIn` gets a copy that has one, and links to all other files,
 * so that the user's file need not change.
 */
function linkWithVersion(root: string, standIn: string): void {
  mkdirSync(join(standIn, "cue.mod"));
  const entries = [...readdirSync(root), ...readdirSync(join(root, "cue.mod")).map((name) => `cue.mod/${name}`)];
  for (const entry of entries)
    if (entry !== "cue.mod" && entry !== MODULE_FILE) symlinkSync(join(root, entry), join(standIn, entry));
  const declared = readText(root, MODULE_FILE).replace(/^module:\s*""/m, "");
  const name = /^\s*"?module"?:/m.test(declared) ? "" : 'module: "unnamed.example"\n';
  writeFileSync(join(standIn, MODULE_FILE), `${declared}\n${name}language: version: "${ASSUMED_VERSION}"\n`);
}

function hintFor(cause: string): string | undefined {
  if (cause.includes("no cue.mod/module.cue")) return "To import your own packages, run cue mod init above them.";
  if (cause.includes("system cache directory")) return "Set HOME or CUE_CACHE_DIR to a writable folder.";
  if (/found packages|multiple packages/.test(cause)) return "Give each package a folder of its own.";
  if (/no package (name|clause)/.test(cause)) return "Start each file with a package line.";
  return undefined;
}
