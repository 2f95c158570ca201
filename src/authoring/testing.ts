import { KombustionError } from "../diagnostics/diagnostic.js";
import { Report } from "../diagnostics/report.js";
import { SourceText } from "../diagnostics/source-text.js";
import { withUnixLineEnds } from "../documents/files.js";
import { fromJson, toJson } from "../documents/value.js";
import { systemClock } from "../host/clock.js";
import { pluginAtPath } from "../host/plugin-at-path.js";
import { withPluginHost } from "../host/plugin-host.js";
import { checkOptions } from "../schemas/check-options.js";
import { expandSource } from "../templates/generate.js";
import type { ModuleCase } from "./module-case.js";

export type { ModuleCase, RecordedAsk } from "./module-case.js";

export interface ExpandOptions {
  /**
   * Plugin folders, files or archives, relative to the working directory, and first-party plugins as
   * `kombustion:NAME[@range]`. By default, that directory itself.
   */
  plugins?: readonly string[];
  /** For `{{ .Name }}`. */
  parameters?: Readonly<Record<string, string>>;
}

/** Plain CloudFormation, as data. */
export interface ExpandedTemplate {
  Resources: Record<string, { Type: string; Properties?: Record<string, unknown>; [attribute: string]: unknown }>;
  Outputs?: Record<string, Record<string, unknown>>;
  [section: string]: unknown;
}

/**
 * Expands a template, given as YAML or JSON text or as data, in the real sandbox. It reads no manifest.
 * Rejects with a `KombustionError`, whose message has every error.
 */
export async function expand(template: string | object, options: ExpandOptions = {}): Promise<ExpandedTemplate> {
  if (!template) throw new TypeError("expand takes a template, as text or data, then options.");
  checkOptions(options, { plugins: { type: "array", items: { type: "string" } }, parameters: { type: "object" } });
  const { plugins = ["."], parameters = {} } = options;
  const text = typeof template === "string" ? withUnixLineEnds(template) : JSON.stringify(template, null, 2);
  const report = new Report();
  const workspace = { directory: process.cwd(), variables: process.env, clock: systemClock };
  const expanded = await withPluginHost(workspace, async (host) => {
    const loaded = await host.load(
      plugins.map((path) => pluginAtPath(workspace.directory, path)),
      report,
    );
    return expandSource(
      new SourceText("template", text),
      { plugins: loaded, values: new Map(Object.entries(parameters)), workspace },
      report,
    );
  });
  return toJson(expanded) as ExpandedTemplate;
}

/**
 * Runs a module of the first plugin against recorded answers, in the real sandbox and with no host. Rejects with a
 * `KombustionError`, whose message shows the difference, unless the module does just what the case says.
 */
export async function testModule(given: ModuleCase, options: Pick<ExpandOptions, "plugins"> = {}): Promise<void> {
  if (typeof given?.module !== "string")
    throw new TypeError("testModule takes a case that names its module, then options.");
  checkOptions(options, { plugins: { type: "array", minItems: 1, items: { type: "string" } } });
  const [{ readCase }, { grantedContext }, { CaseFailure, CaseRun }] = await Promise.all([
    import("./read-case.js"),
    import("./role-checks.js"),
    import("./run-case.js"),
  ]);
  const written = fromJson(JSON.parse(JSON.stringify(given)));
  const expected = readCase(written, {});
  const workspace = { directory: process.cwd(), variables: process.env, clock: systemClock };
  const requests = (options.plugins ?? ["."]).map((path) => pluginAtPath(workspace.directory, path));
  try {
    await withPluginHost(workspace, async (host) => {
      const context = grantedContext(await host.load(requests, new Report()), workspace);
      await new CaseRun(expected, written, {}, context).run();
    });
  } catch (error) {
    if (!(error instanceof CaseFailure) || error.diff === undefined) throw error;
    throw new KombustionError(
      error.diagnostics.map((found) => ({ ...found, message: `${found.message}\n${error.diff}` })),
    );
  }
}
