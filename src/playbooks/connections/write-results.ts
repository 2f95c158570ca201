import { posix } from "node:path";
import { CallError } from "../../functions/call-error.js";
import { replyText, type ShellReply } from "./shell.js";
import { fileRefusal } from "./stat.js";

/** The exit status for each step of a write that can fail. */
export const FAILED = {
  directory: 10,
  special: 11,
  parent: 12,
  noHashTool: 13,
  stage: 14,
  store: 15,
  verify: 16,
  owner: 17,
  mode: 18,
  rename: 19,
  open: 20,
  restore: 21,
  conflict: 22,
  exposed: 23,
} as const;

/** Notes for the user about a successful write. No note names the path, which may be a secret. */
export const NOTES = {
  private:
    "The new file has mode 0o600, as it holds a secret, or copies or replaces a private file. Give a mode to share it.",
  privateSource: "Warning: anyone on the host may read this file, though not its source. Give it a mode.",
  capabilities: "Warning: any capabilities that the file had are gone. Set them again as root, with setcap.",
  attributes:
    "Warning: any ACL, extended attributes or capabilities of this running program are gone. To keep them, install GNU coreutils on the host.",
} as const;

const NOTE_LINE = /^note:(\w+)$\n?/gm;

/** Shell text that reports one of the notes. */
export const echoNote = (name: keyof typeof NOTES): string => `echo note:${name}`;

export const notesOf = ({ body }: ShellReply): string[] =>
  Array.from(body.toString().matchAll(NOTE_LINE)).flatMap(([, name]) => NOTES[name as keyof typeof NOTES] ?? []);

/** The file has changed since the task read it, so the task must start again. */
export class Conflict extends CallError {
  /** Whether the attempt may have changed something else first. */
  followsChange = false;

  constructor(path: string) {
    super("another program keeps changing the file, so it was not written", {
      detail: path,
      hint: "Run the task again when that program has finished.",
    });
  }
}

export const missingDirectory = (path: string): CallError =>
  new CallError("the destination's directory does not exist", {
    detail: path,
    hint: path.startsWith("~") ? "A ~ is not expanded. Write the whole path." : "Create it first, with !directory.",
  });

export const directoryAsDestination = (path: string): CallError =>
  new CallError("the destination is a directory", { detail: path, hint: "Give the file's own name too." });

/** Secret content would go into a public file. The user must choose the mode, as a service may need the open one. */
export class ExposedSecret extends CallError {
  constructor() {
    super("anyone on the host may read the file, and its new content is secret or comes from a private file", {
      hint: "Give the task a mode: 0o600 or 0o640 to make the file private, or 0o644 to share it on purpose.",
    });
  }
}

export function writeFailure(reply: ShellReply, path: string): CallError {
  const words = (replyText(reply) ?? "")
    .replace(NOTE_LINE, "")
    .replace(/\/proc\/self\/fd\/\d(\/new|\/old)?/g, () => path);
  const told = { ...reply, body: Buffer.from(words) };
  switch (reply.status) {
    case FAILED.directory:
      return directoryAsDestination(path);
    case FAILED.special:
      return new CallError("the destination is not a regular file", { detail: path });
    case FAILED.parent:
      if (words.endsWith("Permission denied")) return fileRefusal("cannot reach the destination's directory", told);
      return missingDirectory(posix.dirname(path));
    case FAILED.noHashTool:
      return new CallError("the host has no program to verify a file with", {
        hint: "Install sha256sum, shasum or openssl.",
      });
    case FAILED.stage:
      return fileRefusal("cannot create a file in the destination's directory", told);
    case FAILED.store:
      return fileRefusal("cannot store the file on the host", told);
    case FAILED.verify:
      return fileRefusal(
        "the file that arrived does not match its source",
        told,
        "If the source changed, run the task again.",
      );
    case FAILED.owner:
      return fileRefusal("cannot set the file's owner and group", told);
    case FAILED.mode:
      return fileRefusal("cannot set the file's mode", told);
    case FAILED.open:
      return fileRefusal(
        "cannot overwrite the file, and a new one would not keep its owner, links or attributes",
        told,
        /busy$/.test(words) ? "Stop the program first, or remove the file with !file." : undefined,
      );
    case FAILED.restore:
      return fileRefusal(
        "cannot overwrite the file, nor put its old content back",
        told,
        "Mend the disk, and restore the file from the copy.",
      );
    case FAILED.conflict:
      return new Conflict(path);
    case FAILED.exposed:
      return new ExposedSecret();
    default:
      return fileRefusal("cannot put the file in place", told);
  }
}
