import { isUtf8 } from "node:buffer";
import { posix } from "node:path";
import { CallError } from "../../functions/call-error.js";
import type { RunResult } from "../../plugin-api/asks.js";
import type { FileInfo, Host } from "../connections/host.js";
import { NoSuchFile } from "../connections/read.js";
import { Conflict } from "../connections/write-results.js";
import { contentOf } from "./content.js";
import { addsLines, arePublic } from "./file-privacy.js";

/** The state in which a plugin first found a path. */
interface FileSnapshot {
  /** The path as the plugin wrote it. */
  readonly path: string;
  /** Null if there was no file, and undefined if it could not be read. */
  readonly sha256: string | null | undefined;
  readonly text?: string | undefined;
}

// Normalises a path. `..` is left alone, because it may follow a link.
const keyOf = (path: string): string => path.replace(/\/(\.?\/)+/g, "/").replace(/^\.\//, "");

/** Whether a command's argument mentions the file's name, by itself, at the end of a path or inside a script. */
function mentions(word: string, path: string): boolean {
  const name = posix.basename(path);
  return [word, ...word.split(/[\s'";&|<>()=]+/)].some((part) => part === name || part.endsWith(`/${name}`));
}

async function readAndHash(
  host: Host,
  path: string,
): Promise<{ sha256: FileSnapshot["sha256"]; found: Buffer | CallError }> {
  try {
    const found = await host.read(path);
    return { sha256: isUtf8(found) ? contentOf(found).sha256 : undefined, found };
  } catch (error) {
    if (!(error instanceof CallError)) throw error;
    return { sha256: error instanceof NoSuchFile ? null : undefined, found: error };
  }
}

/**
 * The files that a plugin has read and the commands that it has run, in one attempt at a task. The plugin may write a
 * file only if it is unchanged since that read.
 */
export class AccessLog {
  readonly files = new Map<string, FileSnapshot>();
  readonly commands: { readonly command: readonly string[]; readonly out: string }[] = [];
  readonly notes = new Set<string>();
  /** Whether the plugin is in a step that may change the host. */
  isChanging = false;
  /** After a conflict, every write and command is refused. */
  conflict: Conflict | undefined;
  #hasChanged = false;

  constructor(private readonly isSecret: () => boolean) {}

  clear(): void {
    this.files.clear();
    this.commands.length = 0;
    this.notes.clear();
    this.conflict = undefined;
    this.#hasChanged = false;
  }

  hasRead(path: string | undefined): boolean {
    return path !== undefined && typeof this.files.get(keyOf(path))?.sha256 === "string";
  }

  isAbsent(path: string | undefined): boolean {
    return path !== undefined && this.files.get(keyOf(path))?.sha256 === null;
  }

  get pathsRead(): string[] {
    return [...this.files.values()].filter(({ sha256 }) => typeof sha256 === "string").map(({ path }) => path);
  }

  async stat(host: Host, path: string): Promise<FileInfo | null> {
    const found = await host.stat(path);
    if (found === null) this.#remember(path, null);
    return found;
  }

  async read(host: Host, path: string): Promise<Buffer> {
    const { sha256, found } = await readAndHash(host, path);
    this.#remember(path, sha256, found instanceof CallError ? undefined : found.toString());
    if (found instanceof CallError) throw found;
    return found;
  }

  async write(host: Host, path: string, text: string, mode: number | undefined): Promise<void> {
    if (this.conflict !== undefined) throw this.conflict;
    const snapshot = this.files.get(keyOf(path));
    if (snapshot !== undefined && snapshot.sha256 === undefined)
      throw new CallError("the task could not read it, so its content would be lost", {
        hint: "Mend or remove the file.",
      });
    const sources = mode === undefined && !this.hasRead(path) ? this.pathsRead : [];
    const isPrivate = this.isSecret() || !(await arePublic(host, sources));
    const isSecret = isPrivate && (snapshot?.text === undefined || addsLines(snapshot.text, text));
    const content = contentOf(text);
    try {
      const { notes } = await host.write(path, content, { mode, isPrivate, isSecret, expected: snapshot?.sha256 });
      for (const note of notes) this.notes.add(note);
    } catch (error) {
      throw error instanceof Conflict ? this.#stopAt(error) : error;
    }
    this.#hasChanged = true;
    if (snapshot !== undefined) this.files.set(keyOf(path), { path, sha256: content.sha256, text });
  }

  /**
   * Runs a command. If it changes a file that its arguments mention, that is the plugin's own change and no conflict.
   */
  async run(host: Host, command: readonly string[], input: string | undefined): Promise<RunResult> {
    if (this.conflict !== undefined) throw this.conflict;
    const isNamed = ({ path }: FileSnapshot): boolean => command.slice(1).some((word) => mentions(word, path));
    const named = this.isChanging ? [...this.files.values()].filter(isNamed) : [];
    for (const { path, sha256 } of named)
      if ((await readAndHash(host, path)).sha256 !== sha256) throw this.#stopAt(new Conflict(path));
    const result = await host.run(command, { input });
    for (const { path } of named) this.files.set(keyOf(path), { path, sha256: (await readAndHash(host, path)).sha256 });
    this.#hasChanged ||= this.isChanging;
    this.commands.push({ command, out: result.out });
    return result;
  }

  /** Keeps the first successful read of a path, because the plugin's decisions rest on that one. */
  #remember(path: string, sha256: FileSnapshot["sha256"], text?: string): void {
    if (this.files.get(keyOf(path))?.sha256 === undefined) this.files.set(keyOf(path), { path, sha256, text });
  }

  #stopAt(conflict: Conflict): Conflict {
    conflict.followsChange = this.#hasChanged;
    this.conflict = conflict;
    return conflict;
  }
}
