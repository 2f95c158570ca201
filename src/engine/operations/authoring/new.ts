import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { addRole, type PluginNames, scaffoldPlugin } from "../../../authoring/scaffold.js";
import type { CommonOptions } from "../../options.js";
import type { Run } from "../../run.js";

export interface NewPluginOptions extends CommonOptions, Partial<PluginNames> {
  readonly folder: string;
  /** The name of a role to start with, in place of code. If the folder is a plugin's already, the role is added. */
  readonly role?: string | undefined;
}

export async function newPlugin(run: Run, options: NewPluginOptions): Promise<void> {
  const { folder, role } = options;
  const { directory } = run.workspace;
  const isNamed = (options.name ?? options.prefix) !== undefined;
  if (role !== undefined && !isNamed && existsSync(resolve(directory, folder, "package.json"))) {
    addRole(directory, folder, role);
    run.notifyStatus(`Added the role ${role} to ${folder}`);
  } else {
    const { name, prefix } = scaffoldPlugin(directory, folder, options, role);
    const content = role === undefined ? `type ${prefix}::Queue` : `role ${prefix.toLowerCase()}::${role}`;
    run.notifyStatus(`Wrote the plugin ${name}, with the ${content}, to ${folder}`);
  }
  const start = role === undefined ? "src/index.ts" : `roles/${role}`;
  run.notifyStatus(`Next, in that folder: edit ${start}, and run kombustion plugin test`);
}
