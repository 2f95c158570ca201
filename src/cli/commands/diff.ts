import { portable, revisionSources } from "../../project/diff/sources.js";
import type { SelectionFlags } from "../../project/selection.js";
import { withScratchFolder } from "../diff/scratch.js";
import { type DiffOptions, diffSettings, showDiff } from "../diff/show-diff.js";
import type { Invocation } from "../invocation.js";

export function run(invocation: Invocation<DiffOptions & SelectionFlags & { against: string }>): Promise<void> {
  const { args, options, workspace } = invocation;
  const { against: name, environment, only, skip } = options;
  const files = args.map((file) => portable(workspace.directory, file));
  return withScratchFolder(async (scratch) => {
    const { commit, sources } = await revisionSources({ name, files, scratch }, workspace, diffSettings(invocation));
    const request = { files, environment, only, skip };
    await showDiff({ sources, request, against: { revision: name, commit } }, invocation);
  });
}
