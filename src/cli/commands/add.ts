import { failure } from "../../diagnostics/diagnostic.js";
import { addPlugins } from "../../host/add.js";
import type { Naming } from "../../host/manifest/additions.js";
import { DEFAULT_MANIFEST } from "../../host/project.js";
import { refreshSchemas } from "../../project/schemas/refresh.js";
import type { Invocation } from "../invocation.js";
import { printLockChanges, printMissingGrants } from "../plugin-changes.js";
import { printStatus } from "../print.js";

export async function run({ args, options, workspace, report }: Invocation<Naming>): Promise<void> {
  if (args.length > 1 && (options.alias ?? options.label) !== undefined) {
    throw failure("bad-flag", "--alias and --label are for one plugin.", { hint: "Add these one at a time." });
  }
  const { plugins, previous, lock, newName } = await addPlugins(args, options, workspace, report);
  if (newName !== undefined)
    printStatus(`Wrote ${DEFAULT_MANIFEST} with Name: ${newName}, which default stack names now start with.`);
  printLockChanges(previous, lock);
  for (const plugin of plugins) {
    const types = Object.keys(plugin.running.description.parsers).map((parser) => `${plugin.prefix}::${parser}`);
    printStatus(`Added ${plugin.label}${types.length > 0 ? `, with ${types.join(", ")}` : ""}.`);
    printMissingGrants(plugin);
  }
  await refreshSchemas(workspace, report);
}
