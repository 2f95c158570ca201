import { counted } from "../../../diagnostics/counted.js";
import { PROJECT_CACHE } from "../../../host/cache.js";
import { projectPlugins } from "../../../host/lock/locked-plugins.js";
import { pruneVendored, vendorPlugins } from "../../../host/vendor.js";
import type { Run } from "../../run.js";

export async function vendor(run: Run): Promise<void> {
  const { workspace, report } = run;
  const plugins = projectPlugins(workspace, report);
  for (const { name, version } of await vendorPlugins(plugins, workspace, report))
    run.notifyStatus(`Copied ${name} ${version}`);
  for (const file of pruneVendored(plugins, workspace))
    run.notifyStatus(`Removed ${file}, which the lock does not name`);
  const archives = plugins.filter(({ integrity }) => integrity !== undefined);
  run.notifyStatus(`${PROJECT_CACHE}/ holds ${counted(archives.length, "plugin")}. Commit it with the lock.`);
}
