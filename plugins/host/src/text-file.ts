import { type Asking, ask } from "kombustion/plugin-api";
import { asOperand, succeed } from "./programs.js";

export interface TextFile {
  /** Where a symbolic link leads, so that writing does not replace the link. */
  readonly path: string;
  /** Undefined if there is no such file. */
  readonly text: string | undefined;
  readonly mode?: number;
}

function* tryToRead(path: string): Asking<string | Error> {
  try {
    return yield* ask.read(path);
  } catch (error) {
    return error as Error;
  }
}

export function* readTextFile(path: string): Asking<TextFile> {
  const [found, text] = yield* ask.all([ask.stat(path), tryToRead(path)]);
  if (found === null) return { path, text: undefined };
  if (found.type === "link") return yield* readTextFile(yield* succeed(["readlink", "-f", asOperand(path)]));
  if (found.type !== "file") throw new Error(`${path} is not a regular file`);
  if (text instanceof Error) throw text;
  return { path, text, mode: found.mode };
}

/** Bytes that are not UTF-8 arrive as U+FFFD, and writing that back would destroy them. */
export function requireUtf8(name: string, text: string): void {
  if (text.includes("\uFFFD")) throw new Error(`${name} is not UTF-8 text, so it cannot be edited without damage`);
}
