import { Report } from "../../diagnostics/report.js";
import { findManifest } from "../../host/project.js";
import { portable, revisionSources } from "../../project/diff/sources.js";
import type { SelectionFlags } from "../../project/selection.js";
import { withScratchFolder } from "../diff/scratch.js";
import { type DiffOptions, diffSettings, showDiff } from "../diff/show-diff.js";
import type { Invocation } from "../invocation.js";
import { withKeysAsOnly } from "../project/keys.js";
import { warnIfListed } from "../stacks/listed.js";

export async function run(given: Invocation<DiffOptions & SelectionFlags & { against: string }>): Promise<void> {
  const invocation = await withKeysAsOnly(given);
  const { args, options, workspace, report } = invocation;
  // Its faults are reported with the side that has them.
  const manifest = await new Report().attempt(() => findManifest(workspace, new Report()));
  for (const file of args) warnIfListed(file, manifest, report);
  const { against: name, environment, only, skip } = options;
  const files = args.map((file) => portable(workspace.directory, file));
  return withScratchFolder(async (scratch) => {
    const { commit, sources } = await revisionSources({ name, files, scratch }, workspace, diffSettings(invocation));
    const request = { files, environment, only, skip };
    await showDiff({ sources, request, against: { revision: name, commit } }, invocation);
  });
}
