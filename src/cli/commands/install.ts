import { counted } from "../../diagnostics/counted.js";
import { installPlugins } from "../../host/install.js";
import { projectPlugins } from "../../host/lock/agreement.js";
import type { Invocation } from "../invocation.js";
import { printStatus } from "../print.js";

export async function run({ workspace, report }: Invocation): Promise<void> {
  const plugins = projectPlugins(workspace, report);
  await installPlugins(plugins, workspace, report);
  printStatus(`${counted(plugins.length, "plugin")} ready.`);
}
