import { resolve } from "node:path";
import { Report } from "../../diagnostics/report.js";
import { findManifest } from "../../host/project.js";
import { temporaryFolder } from "../../host/temporary-folder.js";
import { relativeToProject, revisionSources } from "../../project/diff/sources.js";
import { compareSources, comparisonSettings } from "../comparison.js";
import type { DiffOptions } from "../options.js";
import type { DiffResult } from "../results.js";
import type { Run } from "../run.js";
import { resolveTargets } from "../targets.js";

export async function diff(run: Run, given: DiffOptions): Promise<DiffResult> {
  const { workspace } = run;
  const { files: paths, options } = await resolveTargets(run, given);
  await warnOfListedFiles(run, paths);
  const { against: revision = "HEAD", environment, only, skip } = options;
  const files = paths.map((file) => relativeToProject(workspace.directory, file));
  run.beforeWriting();
  const scratch = temporaryFolder("diff", run.workspace);
  run.onEnd(scratch.remove);
  const { commit, sources } = await revisionSources(
    { name: revision, files, scratch: scratch.path },
    workspace,
    comparisonSettings(run, options),
  );
  const result = await compareSources(run, sources, { files, environment, only, skip });
  return { against: { revision, commit }, ...result };
}

/** A file that is named by its path is compared alone, whatever its entry in the manifest says. */
async function warnOfListedFiles({ workspace, report }: Run, files: readonly string[]): Promise<void> {
  const { directory } = workspace;
  // The manifest's faults are reported later, with the side that has them.
  const manifest = await new Report().attempt(() => findManifest(workspace, new Report()));
  const entries = [...(manifest?.entries.values() ?? [])];
  for (const file of files) {
    const entry = entries.find((one) => resolve(directory, one.file) === resolve(directory, file));
    if (entry === undefined || entry.addsNothing) continue;
    report.warn(
      "listed-file",
      `${file} is named by its path, so what the manifest gives ${entry.key} does not apply.`,
      {
        hint: `For that ${entry.kind}, write ${entry.key} in place of the path.`,
      },
    );
  }
}
