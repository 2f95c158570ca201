import { posix } from "node:path";
import type { Asking } from "../../../plugin-api/asks.js";
import { asOperand } from "../../connections/quote.js";
import { host } from "../asks.js";

/** A file hides any of the same name in a later folder. */
const FOLDERS = ["/etc/sysctl.d", "/run/sysctl.d", "/usr/local/lib/sysctl.d", "/usr/lib/sysctl.d", "/lib/sysctl.d"];

/** procps reads this file last. systemd reads it only through a link in one of the folders. */
export const OLD_FILE = "/etc/sysctl.conf";

const LIST = `for file in ${FOLDERS.map((folder) => `${folder}/*.conf`).join(" ")} ${OLD_FILE}; do
  [ -e "$file" ] || continue
  printf '%s\\0' "$file"
  if [ "$file" -ef "$1" ]; then printf same; fi
  printf '\\0'
  [ ! -f "$file" ] || tr -d '\\000' <"$file"
  printf '\\0'
done 2>/dev/null`;

interface BootFile {
  readonly path: string;
  readonly text: string;
  /** Whether it is the task's own file, or a link to it. */
  readonly isOwn: boolean;
}

/** The files that are read at boot, in their order. `own` is among them if it would be read once it exists. */
export function* bootFiles(own: string): Asking<BootFile[]> {
  const printed = yield* host.output(["sh", "-c", LIST, "sh", asOperand(own)]);
  const found = Array.from(printed.matchAll(/([^\0]*)\0([^\0]*)\0([^\0]*)\0/g), ([, path = "", same, text = ""]) => ({
    path,
    text,
    isOwn: same !== "",
  }));
  if (own.endsWith(".conf") && !found.some(({ path }) => path === own))
    found.push({ path: own, text: "", isOwn: true });
  const byName = new Map<string, BootFile>();
  for (const folder of FOLDERS.toReversed())
    for (const file of found) if (posix.dirname(file.path) === folder) byName.set(posix.basename(file.path), file);
  const ordered = [...byName].sort(([left], [right]) => (left < right ? -1 : 1)).map(([, file]) => file);
  return [...ordered, ...found.filter(({ path }) => path === OLD_FILE)];
}
