import { isAbsolute, join } from "node:path";
import type { Report } from "../diagnostics/report.js";
import { writeFiles } from "../documents/write-file.js";
import type { FunctionContext } from "../functions/context.js";
import { type HieraConfig, type HierarchyLevel, readRoleConfig } from "../functions/lookup/config.js";
import { readDataFile } from "../functions/lookup/data-files.js";
import { alternatives, matchAmong } from "../functions/lookup/glob.js";
import { requireInPackage } from "../functions/lookup/path-checks.js";
import type { LoadedPlugin } from "../host/plugins.js";
import type { Workspace } from "../host/project.js";
import { GRANTS } from "../host/runtime/asks.js";
import { temporaryFolder } from "../host/temporary-folder.js";
import { Inventory } from "../playbooks/inventory/inventory.js";
import type { RoleLocation } from "../playbooks/language/shared-role.js";
import { checkAllNames, readAndCheck } from "../playbooks/runner.js";

/** A context in which the plugins have every grant. It is only for work that reaches no host. */
export function grantedContext(loaded: readonly LoadedPlugin[], workspace: Workspace): FunctionContext {
  const plugins = loaded.map((plugin) => ({ ...plugin, grants: GRANTS }));
  return { workspace, plugins: async () => plugins, facts: new Map(), isForCloudFormation: false };
}

/** Validates a play that has only the role. The play of a user may define variables that this one lacks. */
export async function checkRole(
  role: Required<RoleLocation>,
  functionContext: FunctionContext,
  report: Report,
): Promise<void> {
  const { name } = role;
  const scratch = temporaryFolder("role", functionContext.workspace);
  try {
    writeFiles(scratch.path, [["play.yml", JSON.stringify([{ name, groups: ["all"], roles: [name] }])]]);
    const job = {
      playbooks: [join(scratch.path, "play.yml")],
      inventory: Inventory.local(),
      paths: { roles: [], modules: [] },
      extraVariables: [],
      functionContext,
    };
    checkAllNames(job, await readAndCheck(job, report), report, [Object.assign(new Inventory(), { isPartial: true })]);
  } finally {
    scratch.remove();
  }
  await checkData(role, functionContext.workspace, report);
}

/** A run reads only the data files of its hosts, so a fault in another would reach the role's users. */
async function checkData(
  { name, folder, plugin }: Required<RoleLocation>,
  workspace: Workspace,
  report: Report,
): Promise<void> {
  const files = plugin.running.bundle.roles;
  const config = await report.attempt(() => readRoleConfig(workspace, { name, folder, files }, report));
  const paths = files.below(`${folder}/data`).filter((one) => /\.(ya?ml|json)$/.test(one));
  if (config !== undefined)
    await checkLevels(
      config,
      paths.map((path) => join(folder, "data", path)),
      report,
    );
  for (const path of paths) {
    const backend = path.endsWith(".json") ? "json_data" : "yaml_data";
    await report.attempt(() => readDataFile(workspace, `${folder}/data/${path}`, backend, report, files));
  }
}

/** Refuses a level that leaves the role, and warns of those of `paths` that no level could read, whatever the facts. */
async function checkLevels(
  { folder, levels, defaultLevels }: HieraConfig,
  paths: string[],
  report: Report,
): Promise<void> {
  const unread = new Set(paths);
  for (const level of [...levels, ...defaultLevels]) {
    for (const pattern of patternsOf(level, folder)) {
      await report.attempt(() => requireInPackage(pattern, folder), level.place);
      for (const path of matchAmong(pattern, paths)) unread.delete(path);
    }
  }
  for (const path of report.failed ? [] : unread) {
    report.warn("hiera", `No level of the role reads ${path}.`, {
      hint: "Rename the file, or give the role a hiera.yaml with a level for it.",
    });
  }
}

/** The level's locations as globs, with a wildcard for each fact. */
function patternsOf({ datadir, locations }: HierarchyLevel, folder: string): string[] {
  const written = locations?.written.slice(locations.kind === "mapped_paths" ? 2 : 0) ?? [];
  const open = (path: string): string => path.replace(/%\{[^}]*\}/g, "*");
  return written
    .flatMap((one) => alternatives(open(one)))
    .map((one) => (isAbsolute(one) ? one : join(isAbsolute(datadir) ? "" : folder, open(datadir), one)));
}
