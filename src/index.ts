import type { Diagnostic } from "./diagnostics/diagnostic.js";
import { Report } from "./diagnostics/report.js";
import { systemClock } from "./host/clock.js";
import { withPluginHost } from "./host/plugin-host.js";
import { checkOptions } from "./schemas/check-options.js";
import type { JsonSchema } from "./schemas/json-schema.js";
import { formatTemplate } from "./templates/format.js";
import { generateTemplates } from "./templates/generate.js";

export { type Diagnostic, KombustionError } from "./diagnostics/diagnostic.js";

/** The flags of `kombustion generate` that shape a template. */
export interface GenerateOptions {
  /** What every path is relative to, and where the manifest, lock and `cache/` are. By default, the working directory. */
  directory?: string;
  /** By default `kombustion.yaml`, if there is one. */
  manifestFile?: string;
  /** One of the manifest's `Environments`. */
  environment?: string;
  /** The fact `region`. By default, the manifest's or that of `AWS_REGION`. */
  region?: string;
  /** The fact `stack`. By default, the name that `apply` would give it. */
  stackName?: string;
  /** A JSON list of `{ParameterKey, ParameterValue}`. It beats the environment's parameters. */
  parametersFile?: string;
  /** These beat both the environment's and the file's. */
  parameters?: Readonly<Record<string, string>>;
  generateDefaultOutputs?: boolean;
  /** Plugin folders, files or archives to load beside the manifest's. */
  loadPlugins?: readonly string[];
  /** Forbids downloading a locked plugin that is in no cache. */
  offline?: boolean;
  /** By default `yaml`. */
  format?: "yaml" | "json";
}

const TEXT = { type: "string" } as const;

const OPTIONS: Record<keyof GenerateOptions, JsonSchema> = {
  ...{ directory: TEXT, manifestFile: TEXT, environment: TEXT, parametersFile: TEXT, region: TEXT, stackName: TEXT },
  parameters: { type: "object", additionalProperties: TEXT },
  generateDefaultOutputs: { type: "boolean" },
  loadPlugins: { type: "array", items: TEXT },
  offline: { type: "boolean" },
  format: { enum: ["yaml", "json"] },
};

export interface GenerateResult {
  /** The plain CloudFormation template. */
  readonly text: string;
  /** Warnings and notes. */
  readonly diagnostics: readonly Diagnostic[];
}

/**
 * Expands the template in `file` through the project's plugins. It prints nothing, and writes only to the plugin cache.
 * Rejects with a `KombustionError` that holds every diagnostic.
 */
export async function generate(file: string, options: GenerateOptions = {}): Promise<GenerateResult> {
  if (typeof file !== "string") throw new TypeError("generate takes the path of a template, then options.");
  checkOptions(options, OPTIONS);
  const { directory = process.cwd(), manifestFile, offline, format = "yaml" } = options;
  const settings = {
    environment: options.environment,
    region: options.region,
    stackName: options.stackName,
    parametersFile: options.parametersFile,
    parameters: new Map(Object.entries(options.parameters ?? {}).map(([key, value]) => [key, String(value)])),
    defaultOutputs: options.generateDefaultOutputs,
    pluginPaths: options.loadPlugins,
  };
  const report = new Report();
  const workspace = { directory, variables: process.env, clock: systemClock, manifestFile, offline };
  const templates = await report.attempt(() =>
    withPluginHost(workspace, (host) => generateTemplates([file], settings, host, report)),
  );
  report.throwIfFailed();
  return { text: formatTemplate(templates?.[0]?.template ?? null, format), diagnostics: report.diagnostics };
}
