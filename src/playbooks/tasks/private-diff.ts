import type { Verdict } from "../../plugin-api/module.js";
import type { Host } from "../connections/host.js";
import { IS_PUBLIC } from "../connections/public-file.js";
import { asOperand } from "../connections/quote.js";
import type { PredictedChanges } from "../run/predicted-changes.js";
import type { AccessLog } from "./access-log.js";
import { arePublic } from "./file-privacy.js";

// Links are skipped, because a command that names a link mostly asks where it leads.
const FILES_PUBLIC = `${IS_PUBLIC}\nfor path; do [ ! -f "$path" ] || [ -h "$path" ] || k_is_public "$path" || exit; done`;

async function nameOnlyPublicFiles(host: Host, words: readonly string[]): Promise<boolean> {
  return words.length === 0 || (await host.run(["sh", "-c", FILES_PUBLIC, "sh", ...words.map(asOperand)])).rc === 0;
}

/** Whether a plugin's diff may have lines of a private file, to judge by what its query asked for. */
export async function mayShowPrivateFile(
  diff: NonNullable<Verdict["diff"]>,
  accessLog: AccessLog,
  host: Host,
  predicted: PredictedChanges | undefined,
): Promise<boolean> {
  const paths = accessLog.pathsRead;
  if (typeof diff === "object" && diff.path) paths.push(diff.path);
  if (paths.some((path) => predicted?.isPrivate(path)) || !(await arePublic(host, paths))) return true;
  const { commands } = accessLog;
  if (commands.length === 0) return false;

  const text = typeof diff === "object" ? `${diff.before}\n${diff.after}` : diff;
  const quoted = commands.filter(({ out }) =>
    out.split("\n").some((line) => line.trim() !== "" && text.includes(line)),
  );
  const words = quoted.flatMap(({ command }) => command.slice(1));
  if (quoted.some(({ command }) => command.includes("crontab")) || !(await nameOnlyPublicFiles(host, words)))
    return true;
  if (typeof diff === "string" || accessLog.hasRead(diff.path) || accessLog.isAbsent(diff.path)) return false;
  // The diff may show what a program keeps private, such as a crontab, unless it is plainly the diff of a file.
  if (!diff.path) return accessLog.pathsRead.length === 0 || quoted.length > 0;
  const found = await host.stat(diff.path);
  return (found?.followed ?? found)?.size !== Buffer.byteLength(diff.before);
}
