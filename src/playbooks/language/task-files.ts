import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, normalize, resolve } from "node:path";
import { failure } from "../../diagnostics/diagnostic.js";
import { nearest } from "../../diagnostics/suggest.js";
import { fileFailure } from "../../diagnostics/system-error.js";
import type { Value } from "../../documents/value.js";
import { filesOf, pathIn, readJetFile } from "./files.js";
import type { TaskBase } from "./model.js";
import type { ReadContext } from "./read-context.js";

/** Where the files of a role or a playbook are. */
interface FileTree {
  has(path: string): boolean;
  /** The names in a folder, sorted. Empty if there is no such folder. */
  list(folder: string): string[];
}

/** A file that a name with variables in it can come to. */
interface Match {
  /** What the name must come to. */
  readonly file: string;
  readonly path: string;
  /** The same for all names that match the same files. */
  readonly pattern: string;
}

const VARIABLES = /(?:\{\{.*?\}\}+)+/gs;

/** The files that the tasks of one role or playbook include. */
export class TaskFiles {
  readonly #parsed = new Map<string, Value>();
  readonly #tree: FileTree;

  constructor(
    private readonly base: TaskBase,
    private readonly context: ReadContext,
  ) {
    const root = filesOf(base, context.directory);
    this.#tree = typeof root === "string" ? onDisk(root) : root;
  }

  /** Parses each file once, however often it is included. */
  read(path: string): Value {
    const { directory, report } = this.context;
    if (!this.#parsed.has(path)) this.#parsed.set(path, readJetFile(filesOf(this.base, directory), path, { report }));
    return this.#parsed.get(path) as Value;
  }

  /** The same for every path to one file. A playbook that came through a pipe has no real path. */
  idOf(path: string): string {
    if (this.base.plugin !== undefined) return normalize(path);
    try {
      return realpathSync(resolve(this.context.directory, path));
    } catch {
      return normalize(path);
    }
  }

  /** The path of the file that `from` includes as `name`. */
  find(name: string, from: string): string {
    const candidates = [...new Set(this.#foldersFor(from).map((folder) => pathIn(folder, name)))];
    const found = candidates.find((file) => this.#tree.has(file));
    if (found !== undefined) return found;
    const present = candidates.flatMap((file) => this.#tree.list(dirname(file)));
    const meant = nearest(basename(name), present);
    throw failure("no-such-source", `There is no file ${candidates.join(" or ")}.`, {
      hint: meant ? `Did you mean ${meant}?` : "A file is looked for beside the one that includes it, then in tasks/.",
    });
  }

  matching(name: string, from: string): Match[] {
    if (/\{\{~?\s*[#>^]/.test(name) || !/\.ya?ml$/.test(name)) {
      throw failure("bad-task", `!include: the files that ${name} can come to cannot be found before the run.`, {
        hint: 'Use plain variables and write out the suffix, as in "os/{{ name }}.yml". Or write an !include for each file, with a condition.',
      });
    }
    const pattern = normalize(name.replace(VARIABLES, "\0"));
    const found = new Map<string, Match>();
    for (const folder of this.#foldersFor(from)) {
      for (const file of this.#expand(pattern, folder))
        if (!found.has(file)) found.set(file, { file, path: pathIn(folder, file), pattern: pathIn(folder, pattern) });
    }
    return [...found.values()];
  }

  /** The files whose names fit `pattern`, in which a NUL stands for any text without a slash. */
  #expand(pattern: string, folder: string): string[] {
    let paths = [pattern.startsWith("/") ? "/" : "."];
    for (const part of pattern.split("/")) {
      const fits = new RegExp(`^${part.replace(/[^\w\0]/g, "\\$&").replaceAll("\0", ".*")}$`);
      // An editor's hidden copy of a file is no choice.
      const namesIn = (path: string): string[] =>
        this.#tree.list(pathIn(folder, path)).filter((one) => fits.test(one) && !one.startsWith("."));
      paths = paths.flatMap((path) => (part.includes("\0") ? namesIn(path) : [part]).map((one) => join(path, one)));
    }
    return paths.filter((path) => this.#tree.has(pathIn(folder, path)));
  }

  #foldersFor(from: string): string[] {
    return [...new Set([dirname(from), join(this.base.folder, "tasks")])];
  }
}

function onDisk(directory: string): FileTree {
  const has = (path: string): boolean => existsSync(resolve(directory, path));
  return {
    has,
    list(folder) {
      const path = resolve(directory, folder);
      try {
        return has(path) && statSync(path).isDirectory() ? readdirSync(path).sort() : [];
      } catch (error) {
        throw fileFailure("read", folder, error);
      }
    },
  };
}
