import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { InitOptions } from "../engine/operations/init.js";
import { defaultProjectName } from "../host/manifest/starter.js";
import { DEFAULT_MANIFEST } from "../host/project.js";
import type { Invocation } from "./command.js";
import { canPrompt, prompt } from "./prompt.js";
import type { Terminal } from "./terminal.js";

export interface InitFlags {
  readonly name?: string | undefined;
  /** Separated by commas. */
  readonly environments?: string | undefined;
  readonly region?: string | undefined;
}

/** The options of `init`. On a terminal, it asks for those that no flag gave. */
export async function askInitOptions({ options, directory, terminal }: Invocation<InitFlags>): Promise<InitOptions> {
  const { system } = terminal;
  // The engine refuses to replace a manifest, so any answers would be wasted.
  const shouldAsk = canPrompt(system) && !existsSync(resolve(directory, options.manifestFile ?? DEFAULT_MANIFEST));
  const ask = async (question: string): Promise<string> => (shouldAsk ? prompt(system, question) : "");
  const name = options.name ?? (await ask(`Project name (${defaultProjectName(directory)}):`));
  const listed = options.environments ?? (await ask("Environments, such as production,staging (none):"));
  const environments: [string, string | undefined][] = [];
  for (const environment of listed.split(/[\s,]+/).filter(Boolean)) {
    const account = options.environments === undefined ? await askAccount(terminal, environment) : undefined;
    environments.push([environment, account]);
  }
  return { ...options, name, environments };
}

async function askAccount(terminal: Terminal, environment: string): Promise<string | undefined> {
  for (;;) {
    const account = (await prompt(terminal.system, `The AWS account ID for ${environment} (any):`)).replaceAll("-", "");
    if (/^(\d{12})?$/.test(account)) return account || undefined;
    terminal.printStatus("An account ID has 12 digits.");
  }
}
