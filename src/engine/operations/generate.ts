import { statSync } from "node:fs";
import { resolve } from "node:path";
import { readText } from "../../documents/files.js";
import { PluginHost } from "../../host/plugin-host.js";
import { seemsToUsePlugins } from "../../templates/likely-plugins.js";
import type { ProjectGenerateOptions } from "../options.js";
import type { ProjectGenerateResult } from "../results.js";
import type { Run } from "../run.js";

/** A thread takes longer to boot than the rest of the code takes to load, so the thread is started first. */
export async function generate(run: Run, options: ProjectGenerateOptions): Promise<ProjectGenerateResult> {
  const host = run.own(new PluginHost(run.workspace));
  const [first] = options.targets ?? [];
  if (first !== undefined && needsSandbox(run.workspace.directory, first)) await host.start();
  return (await import("../write-templates.js")).writeTemplates(run, options, host);
}

function needsSandbox(directory: string, file: string): boolean {
  try {
    // A pipe can be read only once.
    return statSync(resolve(directory, file)).isFile() && seemsToUsePlugins(readText(directory, file));
  } catch {
    // The fault is reported when the file is read for use.
    return false;
  }
}
