import { counted } from "../../../diagnostics/counted.js";
import { installPlugins } from "../../../host/install.js";
import { projectPlugins } from "../../../host/lock/locked-plugins.js";
import type { Run } from "../../run.js";

export async function install(run: Run): Promise<void> {
  const { workspace, report } = run;
  const plugins = projectPlugins(workspace, report);
  await installPlugins(plugins, workspace, report);
  run.notifyStatus(`${counted(plugins.length, "plugin")} ready.`);
}
