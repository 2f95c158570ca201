import { join } from "node:path";
import type { Report } from "../diagnostics/report.js";
import { writeFiles } from "../documents/write-file.js";
import type { FunctionContext } from "../functions/context.js";
import { readRoleConfig } from "../functions/lookup/config.js";
import { readDataFile } from "../functions/lookup/data-files.js";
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
  await checkData(role, functionContext.workspace, report);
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
}

/** A run reads only the data files of its hosts, so a fault in another would reach the role's users. */
async function checkData(
  { name, folder, plugin }: Required<RoleLocation>,
  workspace: Workspace,
  report: Report,
): Promise<void> {
  const files = plugin.running.bundle.roles;
  await report.attempt(() => readRoleConfig(workspace, { name, folder, files }, report));
  for (const path of files.below(`${folder}/data`).filter((one) => /\.(ya?ml|json)$/.test(one))) {
    const backend = path.endsWith(".json") ? "json_data" : "yaml_data";
    await report.attempt(() => readDataFile(workspace, `${folder}/data/${path}`, backend, report, files));
  }
}
