import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { Schema } from "../schemas/json-schema.js";
import type { EngineEvent } from "./events.js";
import { open } from "./open.js";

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

const OPTIONS: Record<keyof GenerateOptions, Schema> = {
  directory: TEXT,
  manifestFile: TEXT,
  environment: TEXT,
  parametersFile: TEXT,
  region: TEXT,
  stackName: TEXT,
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
  (await import("../schemas/check-options.js")).checkOptions(options, OPTIONS);
  const { directory, parametersFile, parameters = {}, loadPlugins, ...same } = options;
  const diagnostics: Diagnostic[] = [];
  const notify = (event: EngineEvent): void => {
    if (event.type === "diagnostics") for (const one of event.diagnostics) diagnostics.push(one);
  };
  const project = await open({ directory, io: { notify } });
  const { templates } = await project.generate({
    ...same,
    targets: [file],
    stdout: true,
    readParameters: parametersFile,
    param: Object.entries(parameters).map(([key, value]) => `${key}=${value}`),
    loadPlugin: loadPlugins,
  });
  return { text: templates[0]?.text ?? "", diagnostics };
}
