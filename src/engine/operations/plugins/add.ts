import { failure } from "../../../diagnostics/diagnostic.js";
import { addPlugins } from "../../../host/add.js";
import type { PluginNaming } from "../../../host/manifest/additions.js";
import { DEFAULT_MANIFEST } from "../../../host/project.js";
import { refreshSchemas } from "../../../project/schemas/refresh.js";
import type { CommonOptions } from "../../options.js";
import type { Run } from "../../run.js";
import { describeMissingGrants, notifyLockChanges } from "./changes.js";

export interface AddOptions extends CommonOptions, PluginNaming {
  /** Each is a plugin's name or path, with a range if one is wanted. */
  readonly plugins: readonly string[];
}

export async function add(run: Run, options: AddOptions): Promise<void> {
  const { workspace, report } = run;
  if (options.plugins.length > 1 && (options.alias ?? options.label) !== undefined) {
    throw failure("bad-flag", "--alias and --label are for one plugin.", { hint: "Add these one at a time." });
  }
  const { plugins, previous, lock, newName } = await addPlugins(options.plugins, options, workspace, report);
  if (newName !== undefined)
    run.notifyStatus(`Wrote ${DEFAULT_MANIFEST} with Name: ${newName}, which default stack names now start with.`);
  notifyLockChanges(run, previous, lock);
  for (const plugin of plugins) {
    const types = Object.keys(plugin.running.description.parsers).map((parser) => `${plugin.prefix}::${parser}`);
    run.notifyStatus(`Added ${plugin.label}${types.length > 0 ? `, with ${types.join(", ")}` : ""}.`);
    for (const line of describeMissingGrants(plugin)) run.notifyStatus(line);
  }
  await refreshSchemas(workspace, report);
}
