import type { Lock } from "../../host/lock/file.js";
import { updateSources } from "../../project/diff/sources.js";
import type { Invocation } from "../invocation.js";
import { type DiffOptions, diffSettings, showDiff } from "./show-diff.js";

export function previewUpdate(
  previous: Lock | undefined,
  lock: Lock,
  invocation: Invocation<DiffOptions>,
): Promise<void> {
  const sources = updateSources([previous, lock], invocation.workspace, diffSettings(invocation));
  return showDiff({ sources, request: { files: [], environment: invocation.options.environment } }, invocation);
}
