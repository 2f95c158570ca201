import { type GenerateSettings, Generator } from "../templates/generate.js";
import type { OfflineTemplateOptions } from "./options.js";
import { readPairs } from "./pairs.js";
import type { Run } from "./run.js";

export function generateSettings(options: OfflineTemplateOptions): GenerateSettings {
  return {
    environment: options.environment,
    region: options.region,
    stackName: options.stackName,
    parametersFile: options.readParameters,
    parameters: readPairs("--param", options.param),
    defaultOutputs: options.generateDefaultOutputs,
    pluginPaths: options.loadPlugin,
    observedFile: options.observed,
  };
}

/** Reads the manifest and the lock. The sandboxes that it starts are closed when the operation ends. */
export function openGenerator(run: Run, options: OfflineTemplateOptions): Generator {
  return run.own(new Generator(generateSettings(options), run.workspace, run.report));
}
