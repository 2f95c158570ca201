import { type PluginNames, scaffoldPlugin } from "../../../authoring/scaffold.js";
import type { CommonOptions } from "../../options.js";
import type { Run } from "../../run.js";

export interface NewPluginOptions extends CommonOptions, Partial<PluginNames> {
  readonly folder: string;
}

export async function newPlugin(run: Run, options: NewPluginOptions): Promise<void> {
  const { folder } = options;
  const { name, prefix } = scaffoldPlugin(run.workspace.directory, folder, options);
  run.notifyStatus(`Wrote the plugin ${name}, with the type ${prefix}::Queue, to ${folder}`);
  run.notifyStatus("Next, in that folder: edit src/index.ts, and run kombustion plugin test");
}
