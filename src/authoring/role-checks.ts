import { join } from "node:path";
import type { Report } from "../diagnostics/report.js";
import { writeFiles } from "../documents/write-file.js";
import type { FunctionContext } from "../functions/context.js";
import type { LoadedPlugin } from "../host/plugins.js";
import type { Workspace } from "../host/project.js";
import { GRANTS } from "../host/runtime/asks.js";
import { temporaryFolder } from "../host/temporary-folder.js";
import { Inventory } from "../playbooks/inventory/inventory.js";
import { checkAllNames, readAndCheck } from "../playbooks/runner.js";

/** A context in which the plugins have every grant. It is only for work that reaches no host. */
export function grantedContext(loaded: readonly LoadedPlugin[], workspace: Workspace): FunctionContext {
  const plugins = loaded.map((plugin) => ({ ...plugin, grants: GRANTS }));
  return { workspace, plugins: async () => plugins, facts: new Map(), isForCloudFormation: false };
}

/** Validates a play that has only the role `name`. The play of a user may define variables that this one lacks. */
export async function checkRole(name: string, functionContext: FunctionContext, report: Report): Promise<void> {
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
