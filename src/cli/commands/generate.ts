import { statSync } from "node:fs";
import { readText } from "../../documents/files.js";
import { PluginHost } from "../../host/plugin-host.js";
import { seemsToUsePlugins } from "../../templates/likely-plugins.js";
import type { Invocation } from "../invocation.js";
import type { Options } from "../write-templates.js";

/** A thread takes longer to boot than the rest takes to load, so it goes first. It stops while files are written. */
export async function run(invocation: Invocation<Options>): Promise<void> {
  const { args, workspace } = invocation;
  const host = new PluginHost(workspace);
  try {
    if (args.slice(0, 1).some((file) => wantsSandbox(workspace.directory, file))) await host.start();
    await (await import("../write-templates.js")).writeTemplates(invocation, host);
  } finally {
    await host.close();
  }
}

function wantsSandbox(directory: string, file: string): boolean {
  try {
    // A pipe can be read only once.
    return statSync(file).isFile() && seemsToUsePlugins(readText(directory, file));
  } catch {
    // Reported when it is read for use.
    return false;
  }
}
