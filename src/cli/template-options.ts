import type { StackFlags } from "../templates/facts.js";
import type { GenerateSettings } from "../templates/generate.js";
import { readPairs } from "./pairs.js";

/** The flags of every command that expands a template. */
export interface TemplateOptions extends StackFlags {
  param?: string[];
  readParameters?: string;
  generateDefaultOutputs?: boolean;
  loadPlugin?: string[];
  observed?: string;
}

export function generateSettings(options: TemplateOptions): GenerateSettings {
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
