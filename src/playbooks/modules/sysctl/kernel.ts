import type { Asking } from "../../../plugin-api/asks.js";
import { host } from "../asks.js";
import { CallError } from "../contract.js";
import { keyOf, wordsOf } from "./settings.js";

const UNKNOWN = 10;

export interface LiveValue {
  readonly value: string;
  /** Whether only root may read it, as with a key for TCP Fast Open. */
  readonly isPrivate: boolean;
  readonly isWritable: boolean;
}

// A secret that was never set, such as stable_secret, cannot be read. It counts as empty.
const READ = `[ -f "$1" ] || exit ${UNKNOWN}
mode=$(stat -c %A "$1")
if [ -w "$1" ]; then echo "$mode writable"; else echo "$mode"; fi
case $1 in */stable_secret) [ ! -r "$1" ] || { cat "$1"; exit 0; } ;; esac
cat "$1"`;

/** Undefined if the kernel has no such parameter. */
export function* readLive(path: string): Asking<LiveValue | undefined> {
  const { rc, out, err } = yield* host.probe(["sh", "-c", READ, "sh", `/proc/sys/${path}`]);
  if (rc === UNKNOWN) return undefined;
  const [access = "", ...lines] = out.split("\n");
  if (rc === 0)
    return { value: wordsOf(lines.join(" ")), isPrivate: access[7] !== "r", isWritable: access.endsWith("writable") };
  throw new CallError("cannot read the kernel's value", {
    detail: err.trim(),
    hint: access[1] === "r" ? "Run the task as root, with `sudo`." : "This is an action, not a setting. Use !shell.",
  });
}

/** The value goes to the program's input, as it may be a secret. */
export const writeLive = (path: string, value: string) =>
  host.attempt(["sh", "-c", 'cat >"$1"', "sh", `/proc/sys/${path}`], { input: `${value}\n` });

/** Sets the value, or puts the old one back: the kernel may take some words of a value and refuse the rest. */
export function* setLive(path: string, value: string, old: LiveValue): Asking<void> {
  const { rc, err } = yield* writeLive(path, value);
  const now = (yield* readLive(path))?.value;
  if (rc === 0 && now === wordsOf(value)) return;
  if (now !== old.value) yield* writeLive(path, old.value);
  if (rc !== 0) throw new CallError("the kernel refused the value", { detail: `${keyOf(path)}: ${err.trim()}` });
  throw new CallError("the kernel did not keep the value as it is written", {
    detail: old.isPrivate ? keyOf(path) : `${keyOf(path)} became: ${now}`,
    hint: "The old value is back. Write the value whole, as the kernel shows it.",
  });
}
