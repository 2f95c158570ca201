import type { FileInfo } from "../../connections/host.js";
import type { ByteText } from "../byte-text.js";
import { CallError } from "../contract.js";
import { inBatches } from "./scripts.js";

/** What is at a path on the host. */
export interface Found extends Omit<FileInfo, "size"> {
  /** A file's SHA-256, or a link's target. */
  readonly content: ByteText;
  /** For a folder, whether the task's user may write to it, or may make it so. */
  readonly isWritable: boolean;
}

/**
 * `survey` prints a letter for each path, then the status of those that exist, the hashes of the files and the targets
 * of the links. It prints no name, so a name can hold anything. Only a link costs a process of its own.
 */
const SURVEY = String.raw`
survey() {
  present= files= links= at=0
  for path; do
    word=' "$'"{$((at += 1))}"'"'
    if [ -h "$path" ]; then printf l; links=$links$word
    elif [ -f "$path" ]; then printf f; files=$files$word
    elif [ ! -e "$path" ]; then printf n; continue
    elif [ -w "$path" ] || [ -O "$path" ]; then printf w
    else printf r; fi
    present=$present$word
  done
  echo
  [ -z "$present" ] || eval "$stat $present"
  echo =
  [ -z "$files" ] || eval "sum 256 $files" | sed -n 's/^\\\{0,1\}\([0-9a-f]\{64\}\) .*/\1/p'
  echo =
  [ -z "$links" ] || { eval "set -- $links"; for path; do readlink -n "$path"; printf '\0'; done | od -An -v -tx1; }
  echo =
} 2>&1`;

const TYPES: Readonly<Record<number, Found["type"]>> = { 4: "directory", 8: "file", 10: "link" };

/** Shell text that describes paths below the working directory. */
export const surveying = (paths: readonly ByteText[]): string[] => [SURVEY, ...inBatches("survey", paths)];

/** Reads what `surveying` printed for the same paths. */
export function readSurvey(paths: readonly ByteText[], printed: string): Map<ByteText, Found> {
  const found = new Map<ByteText, Found>();
  let at = 0;
  for (const batch of printed.matchAll(/([lfnwr]+)\n(.*?)^=\n(.*?)^=\n(.*?)^=\n/gms)) {
    const [, letters = "", statusText = "", hashText = "", linkText = ""] = batch;
    const statuses = [...statusText.matchAll(/^([\da-f]+):(\d+):(\d+):(.*):(.*)$/gm)];
    const hashes = hashText.match(/.+/g) ?? [];
    const targets = Buffer.from(linkText.replace(/\s/g, ""), "hex").toString("latin1").split("\0");
    const count = (pattern: RegExp): number => letters.match(pattern)?.length ?? 0;
    if (
      statuses.length !== count(/[^n]/g) ||
      hashes.length !== count(/f/g) ||
      hashes.some((one) => one.includes(":"))
    ) {
      throw new CallError("cannot read all the files to compare them", {
        detail: `${statusText}${hashText}`.match(/^\w+: .*/m)?.[0],
        hint: "Run the task as another user, with `sudo`.",
      });
    }
    for (const letter of letters) {
      const path = paths[at++] as ByteText;
      if (letter === "n") continue;
      const [, hex = "", uid, gid, owner = "", group = ""] = statuses.shift() ?? [];
      const bits = Number.parseInt(hex, 16);
      const content = (letter === "f" ? hashes.shift() : letter === "l" ? targets.shift() : "") ?? "";
      const type = TYPES[bits >> 12] ?? "other";
      const ids = { uid: Number(uid), gid: Number(gid) };
      found.set(path, { type, mode: bits & 0o7777, ...ids, owner, group, content, isWritable: letter === "w" });
    }
  }
  if (at !== paths.length) throw new CallError("the host did not describe every path of the archive");
  return found;
}
