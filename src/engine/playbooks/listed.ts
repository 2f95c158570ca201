import { existsSync, realpathSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { failure } from "../../diagnostics/diagnostic.js";
import { Report } from "../../diagnostics/report.js";
import { readText } from "../../documents/files.js";
import type { PlaybookEntry } from "../../host/manifest/entries.js";
import type { Workspace } from "../../host/project.js";
import type { PlaybookOptions } from "../options.js";
import type { Run } from "../run.js";

const MANIFEST = "kombustion.yaml";

const realPath = (path: string): string => (existsSync(path) ? realpathSync(path) : path);

/** The manifest's entry for a playbook's path, if it gives hosts or variables, and the folder of that manifest. */
export async function findListed(
  file: string,
  workspace: Workspace,
): Promise<{ entry: PlaybookEntry; folder: string } | undefined> {
  const { directory } = workspace;
  const path = resolve(directory, file);
  for (const folder of new Set([directory, dirname(path), dirname(dirname(path))])) {
    const name = (folder === directory && workspace.manifestFile) || MANIFEST;
    const manifestFile = relative(directory, resolve(folder, name));
    // The manifest reader is loaded only if the file mentions Playbooks, to keep start-up fast.
    if (!existsSync(resolve(folder, name)) || !readText(directory, manifestFile).includes("Playbooks")) continue;
    const { findManifest } = await import("../../host/project.js");
    const entries = [...(findManifest({ ...workspace, manifestFile }, new Report())?.playbooks.values() ?? [])];
    const entry = entries.find((one) => realPath(resolve(folder, one.file)) === realPath(path) && !one.addsNothing);
    if (entry !== undefined) return { entry, folder };
  }
  return undefined;
}

/**
 * A playbook that is named by its path ignores its manifest entry. That is an error, or with `--inventory` a warning.
 */
export async function checkListed({ workspace, report }: Run, file: string, options: PlaybookOptions): Promise<void> {
  const listed = await findListed(file, workspace);
  if (listed === undefined) return;
  const { entry, folder } = listed;
  const message = `${file} is named by its path, so what the manifest gives ${entry.key} does not apply.`;
  const where = folder === workspace.directory ? "" : `, in the folder ${relative(workspace.directory, folder)}`;
  const hint = `For that playbook, write ${entry.key} in place of the path${where}.`;
  if (options.inventory !== undefined) return report.warn("listed-file", message, { hint });
  throw failure("ambiguous-target", message, {
    ...entry.place,
    hint: `${hint} To run the file by itself, choose its hosts with -i, or this machine with -i localhost.`,
  });
}
