import { counted } from "../../diagnostics/counted.js";
import { PROJECT_CACHE } from "../../host/cache.js";
import { projectPlugins } from "../../host/lock/agreement.js";
import { pruneVendored, vendorPlugins } from "../../host/vendor.js";
import type { Invocation } from "../invocation.js";
import { printStatus } from "../print.js";

export async function run({ workspace, report }: Invocation): Promise<void> {
  const plugins = projectPlugins(workspace, report);
  for (const { name, version } of await vendorPlugins(plugins, workspace, report))
    printStatus(`Copied ${name} ${version}`);
  for (const file of pruneVendored(plugins, workspace)) printStatus(`Removed ${file}, which the lock does not name`);
  const archives = plugins.filter(({ integrity }) => integrity !== undefined);
  printStatus(`${PROJECT_CACHE}/ holds ${counted(archives.length, "plugin")}. Commit it with the lock.`);
}
