import { fromJson } from "../../documents/value.js";
import { writeCompactJson } from "../../documents/write-json.js";
import type { Verdict } from "../../plugin-api/module.js";
import { FolderDiff } from "../modules/files/folder-diff.js";
import type { TaskResult } from "../run/events.js";
import { PRIVATE_DIFF, type WithPrivateDiff } from "../run/plan.js";
import type { RunSettings } from "../run/settings.js";
import { WITHHELD } from "./failures.js";
import type { ConvergeResult } from "./state-machine.js";

// A diff takes time in proportion to this limit times the number of lines.
const MAX_CHANGED_LINES = 2000;
const PRIVATE = "The content changes. It is private, so only --show-secrets shows it.";

/** The result to show for a task that succeeded. */
export async function describeConverged(
  { status, verdict, done, notes, isPrivate }: ConvergeResult,
  isSecret: boolean,
  { isPlanning, showsResults, showsPrivateFiles }: RunSettings,
): Promise<TaskResult & WithPrivateDiff> {
  const shown = (text: string | undefined): string | undefined => (text && isSecret ? WITHHELD : text || undefined);
  // A plugin that has seen a secret could spell it in a field's name.
  const fields = verdict.fields?.filter((field) => !isSecret || /^[a-z_]{1,16}$/.test(field));
  const result = showsResults && done?.result !== undefined ? writeCompactJson(fromJson(done.result)) : undefined;
  const diff = isPlanning && status !== "matched" ? shown(await diffText(verdict.diff)) : undefined;
  const taskResult = {
    status,
    fields: fields?.length ? fields : undefined,
    message: [shown(done?.message), ...notes].filter(Boolean).join("\n") || undefined,
    diff,
    result: shown(result),
  };
  if (diff === undefined || isSecret || showsPrivateFiles) return taskResult;
  if (verdict.diff instanceof FolderDiff)
    return { ...taskResult, diff: await verdict.diff.text(diffText, PRIVATE), [PRIVATE_DIFF]: () => diff };
  if (!isPrivate) return taskResult;
  const path = typeof verdict.diff === "object" ? verdict.diff.path : undefined;
  return { ...taskResult, diff: path ? `path: ${path}\n${PRIVATE}` : PRIVATE, [PRIVATE_DIFF]: () => diff };
}

async function diffText(diff: Verdict["diff"]): Promise<string | undefined> {
  if (typeof diff !== "object") return diff;
  if (diff instanceof FolderDiff) return diff.text(diffText);
  const { path = "", before, after } = diff;
  const { structuredPatch } = await import("diff");
  const patch = structuredPatch(path, path, before, after, "", "", { context: 3, maxEditLength: MAX_CHANGED_LINES });
  if (patch === undefined) return `More than ${MAX_CHANGED_LINES} lines differ.`;
  const hunks = patch.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldLines && oldStart},${oldLines} +${newLines && newStart},${newLines} @@`,
    ...lines.map((line) => line.replaceAll("\r", "^M")),
  ]);
  return hunks.length === 0 ? undefined : [...(path ? [`--- ${path}`, `+++ ${path}`] : []), ...hunks].join("\n");
}
