import { posix } from "node:path";
import type { Asking, RunResult } from "../../../plugin-api/asks.js";
import { exitFailure, host } from "../asks.js";
import { type ByteText, quoteBytes } from "../byte-text.js";
import { CallError, NOT_YET } from "../contract.js";
import { type Archive, damaged, type Format } from "./entries.js";

export const FAILED = { program: 10, unpack: 11, changed: 12, renamed: 13 } as const;

/** Well below any system's limit on the arguments of a program. */
const MAX_BATCH_BYTES = 32_000;

/**
 * `unpack` unpacks its input into `tree` in a private working directory. It works on a copy, so that the bytes are
 * surely those whose entries were checked. No owner or mode of the archive is relied on.
 *
 * unzip garbles a name from DOS, even one that is marked as UTF-8. In the copy, such entries are said to be from VFAT.
 */
const LIBRARY = `
unset TAR_OPTIONS UNZIP UNZIPOPT CDPATH POSIXLY_CORRECT
has() { command -v "$1" >/dev/null 2>&1; }
need() { for program; do has "$program" || { echo "$program" >&2; exit ${FAILED.program}; }; done; }
if has gtar; then tar=gtar; else tar=tar; fi
if stat -c %s / >/dev/null 2>&1; then stat='stat -c %f:%u:%g:%U:%G'; else stat='stat -f %Xp:%u:%g:%Su:%Sg'; fi
sum() { bits=$1; shift; if has "sha$bits"sum; then "sha$bits"sum "$@"; else shasum -a "$bits" "$@"; fi; }
discard() { rm -rf "$1" 2>/dev/null || { chmod -R u+rwx "$1" && rm -rf "$1"; }; }
unpack() {
  cat >archive && mkdir tree || exit 1
  case $(sum 256 <archive) in "$2"*) ;; *) exit ${FAILED.changed} ;; esac
  if [ "$1" = unzip ]; then
    shift 2
    for at; do printf '\\16' | dd of=archive bs=1 seek="$at" conv=notrunc 2>/dev/null; done
    case $(unzip -v 2>&1) in *Info-ZIP*) odd='-V -^' ;; *) odd= ;; esac
    LC_ALL=C.UTF-8 unzip -qq -o $odd archive -d tree </dev/null >&2 || [ $? = 1 ] || exit ${FAILED.unpack}
  else { if [ "$1" = tar ]; then cat; else "$1" -dc; fi; } <archive | (cd tree && $tar -xof -) >&2 || exit ${FAILED.unpack}; fi
  rm archive && chmod -R u+rwX tree || exit 1
}
trap 'exit 1' HUP INT PIPE TERM`;

/** Shell text that fails unless the host can unpack the format. */
export const needs = (format: Format): string =>
  `need ${format === "unzip" ? "unzip" : format === "tar" ? "$tar" : `$tar ${format}`}`;

/** Shell text that unpacks the archive which is open as descriptor 3, and enters `tree`. */
export function unpacking({ format, sha256, dosMarks, tree }: Archive): string {
  const renames = [...tree].flatMap(([path, { type, unpackedName }]) => {
    if (unpackedName === undefined || type === "directory") return [];
    const [folder, from, to] = [posix.dirname(path), unpackedName, path].map((name) => quoteBytes(`./${name}`));
    return `mkdir -p ${folder} && mv ${from} ${to}`;
  });
  return [`unpack ${format} ${sha256} ${dosMarks.join(" ")} <&3`, "cd tree || exit 1", ...renames].join("\n");
}

/** Lines of shell text that give all the paths to a command, with few processes. */
export function inBatches(command: string, paths: Iterable<ByteText>, end = ""): string[] {
  const batches: string[] = [];
  for (const path of paths) {
    const word = ` ${quoteBytes(`./${path}`)}`;
    if ((batches.at(-1)?.length ?? MAX_BATCH_BYTES) >= MAX_BATCH_BYTES) batches.push(word);
    else batches[batches.length - 1] += word;
  }
  return batches.map((words) => `${command}${words}${end}`);
}

function outputOf(result: RunResult): string {
  const detail = result.err.trim();
  switch (result.rc) {
    case 0:
      return result.out;
    case FAILED.program:
      throw new CallError(`the host needs ${detail} for this archive`, {
        code: NOT_YET,
        hint: "Install it in an earlier task.",
      });
    case FAILED.unpack:
      if (!/No space left|quota exceeded|disk full|Cannot write|Wrote only/i.test(detail)) throw damaged(detail);
      throw new CallError("the host has no room to unpack the archive", {
        detail,
        hint: "Make room in `dest`. With `remote_src`, it is also unpacked in /var/tmp, or in the host's TMPDIR.",
      });
    case FAILED.changed:
      throw new CallError("the archive or `dest` changed while the task ran", { hint: "Run the task again." });
    case FAILED.renamed:
      throw renamedEntry(detail);
    default:
      throw exitFailure("unpacking", result);
  }
}

export const renamedEntry = (detail: string): CallError =>
  new CallError("the host did not unpack an entry under its own name and type", {
    detail,
    hint: "Build the archive again, with its names in UTF-8.",
  });

/** A script may be too long for an argument, so it is the shell's input. */
const scriptOf = (lines: readonly string[]): string => `{${LIBRARY}\n${lines.join("\n")}\n} </dev/null`;

/** Runs a script that leaves the host as it was. */
export function* inspectWith(lines: readonly string[]): Asking<string> {
  return outputOf(yield* host.probe(["sh"], { input: scriptOf(lines) }));
}

/** Runs a script to its end, even if the connection is lost. */
export function* changeWith(lines: readonly string[]): Asking<void> {
  outputOf(yield* host.attempt(["sh"], { input: scriptOf(lines), mustFinish: true }));
}
