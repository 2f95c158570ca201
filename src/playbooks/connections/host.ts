import type { FileStatus, RunResult } from "../../plugin-api/asks.js";

/** Bytes to put on a host. */
export interface Content {
  readonly size: number;
  readonly sha256: string;
  /** Whether the bytes come from a file that not everyone may read. */
  readonly isPrivate?: boolean | undefined;
  chunks(): Iterable<Uint8Array> | AsyncIterable<Uint8Array>;
}

/** Bytes that are on the host already, in the task's scratch folder. */
export interface ScratchFile {
  readonly path: string;
  readonly size: number;
  readonly sha256: string;
}

/** An owner or a group is a name or a number. */
export interface Attributes {
  readonly owner?: string | undefined;
  readonly group?: string | undefined;
  readonly mode?: number | undefined;
}

export interface FileInfo extends FileStatus {
  readonly owner: string;
  readonly group: string;
  /** For a link: what it points to, if that exists. */
  readonly followed?: FileInfo | undefined;
  /** Set only if the file's size equals the `sizeToHash` that was given to `stat`. */
  readonly sha256?: string | undefined;
}

export interface StatRequest {
  readonly path: string;
  readonly sizeToHash?: number | undefined;
}

/** What `statAll` finds. A link is not followed, and has its own text as `target`. */
export type EntryInfo = Omit<FileInfo, "followed"> & { readonly target?: string | undefined };

export interface ProgramOptions {
  readonly env?: Readonly<Record<string, string>> | undefined;
  readonly input?: string | undefined;
  /** For a program that must not be stopped halfway, such as a package manager. Nothing on the host kills it. */
  readonly mustFinish?: boolean | undefined;
}

export interface WriteOptions extends Attributes {
  /** Overwrites the file itself, through a link if it is one, even where a rename would do. */
  readonly inPlace?: boolean | undefined;
  /** A new file gets mode 0600, unless a mode is given. */
  readonly isPrivate?: boolean | undefined;
  /** For private content: an existing file that anyone may read is refused, unless a mode is given. */
  readonly isSecret?: boolean | undefined;
  /** The SHA-256 that the file must still have, or null if it must still be absent. Otherwise a `Conflict` is thrown. */
  readonly expected?: string | null | undefined;
}

export interface WriteResult {
  /** Notes to show to the user. */
  readonly notes: readonly string[];
}

/** One host, as one user, for one task. Every argument is quoted here, and nowhere else. */
export interface Host {
  /** As `uname -s` and `uname -m` print them. */
  system(): Promise<{ readonly kernel: string; readonly architecture: string }>;
  stat(path: string, sizeToHash?: number): Promise<FileInfo | null>;
  /** Looks at many paths in a few round trips. */
  statAll(requests: readonly StatRequest[]): Promise<(EntryInfo | null)[]>;
  read(path: string): Promise<Buffer>;
  /**
   * Stages the content beside `path`, verifies it and puts it in place. The old file's links and attributes are kept.
   */
  write(path: string, content: Content | ScratchFile, options: WriteOptions): Promise<WriteResult>;
  /**
   * Runs shell text on a copy of what `write` would put at `path`, and removes the copy. `out` has both streams, with
   * `path` in place of the copy's name.
   */
  validate(path: string, content: Content, options: WriteOptions, script: (copy: string) => string): Promise<RunResult>;
  /**
   * Makes a private folder in `parent`, or else in the temporary folder, and gives a path to it. It is removed when the
   * task ends, however that happens, or at the next `scratch` or `validate`.
   */
  scratch(parent: string): Promise<string>;
  /**
   * Runs a program with `LC_ALL=C`, and the sbin folders at the end of `PATH`. `rc` is 127 if there is no such program.
   */
  run(command: readonly string[], options?: ProgramOptions): Promise<RunResult>;
  /** Runs the user's shell text. `out` has both streams. With `needsAllOutput`, the output passes through a pipe. */
  shell(script: string, needsAllOutput?: boolean): Promise<RunResult>;
  /** Uploads a program, runs it on `input` and removes it. */
  runProgram(program: Content, input: string): Promise<RunResult>;
}
