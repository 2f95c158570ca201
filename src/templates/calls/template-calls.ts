import { Report } from "../../diagnostics/report.js";
import type { Mapping } from "../../documents/value.js";
import { FunctionDispatcher } from "../../functions/dispatcher.js";
import type { JournalEntry } from "../../functions/journal.js";
import type { GeneratedTemplate, TemplateInputs } from "../generated-template.js";
import type { Placeholders } from "../placeholders.js";
import type { PluginResource } from "../plugin-resource.js";
import { TemplateAssembly } from "./assembly.js";
import { waitForContainers } from "./contained-fragments.js";
import { DeferredParameters } from "./deferred-parameters.js";
import { ParameterReader } from "./param.js";
import { ParserSession } from "./parser-session.js";
import { checkSecretParameters, warnOfDeferredConditions } from "./secret-parameters.js";

type FinishedTemplate = Pick<
  GeneratedTemplate,
  "template" | "written" | "provenance" | "parameters" | "noop" | "parametersComputedBy"
>;

/** Runs the functions of one template. This file is loaded only for a template that has calls, asks or secrets. */
export class TemplateCalls {
  readonly #runtime: FunctionDispatcher;
  readonly #assembly: TemplateAssembly;
  readonly #deferreds = new DeferredParameters();
  #fromParsers: JournalEntry[] = [];

  constructor(
    private readonly file: string,
    filled: Mapping,
    private readonly placeholders: Placeholders,
    private readonly inputs: TemplateInputs,
  ) {
    const { workspace, facts, plugins, values } = inputs;
    const template = new ParameterReader(values, placeholders);
    this.#runtime = new FunctionDispatcher({ workspace, facts, plugins, template, isForCloudFormation: true });
    this.#assembly = new TemplateAssembly(file, filled, {
      runtime: this.#runtime,
      parameters: template,
      placeholders,
      deferreds: this.#deferreds,
    });
  }

  /** The template with its calls made and its fragments merged. Throws if any failed. */
  async evaluate(report: Report): Promise<Mapping> {
    await this.#assembly.evaluateRoot(report);
    return this.#merged(report);
  }

  sessionFor(resource: PluginResource): ParserSession {
    return new ParserSession(resource, this.#runtime, this.#deferreds, (entry) => this.#fromParsers.push(entry));
  }

  /** The template merged again, if parsers have included new fragments. Otherwise undefined. */
  async includeForParsers(report: Report): Promise<Mapping | undefined> {
    // Parsers run concurrently, so their entries are sorted to give the same result on every run.
    const order = (entry: JournalEntry): string => (entry.kind === "include" ? `${entry.file} ${entry.name}` : "");
    const entries = this.#fromParsers
      .splice(0)
      .sort((left, right) => Number(order(left) > order(right)) - Number(order(left) < order(right)));
    return (await this.#assembly.follow(entries, report)) ? this.#merged(report) : undefined;
  }

  finish(expanded: Mapping, pluginResources: GeneratedTemplate["pluginResources"], report: Report): FinishedTemplate {
    const { written, provenance } = this.#assembly.authorship(new Report());
    const waiting = waitForContainers(expanded, pluginResources, this.#assembly.containers(), report);
    const { template, generated } = this.#deferreds.declare(waiting, report);
    const secrets = [...this.inputs.supplied].flatMap(([name, { value }]) => (typeof value === "object" ? [name] : []));
    checkSecretParameters(
      { file: this.file, template, pluginResources, written },
      secrets,
      [...generated.keys()],
      report,
    );
    const parameters = new Map(this.inputs.supplied);
    for (const [name, value] of generated) parameters.set(name, { value, source: "template" });
    warnOfDeferredConditions(this.file, template, parameters, report);
    return {
      template,
      written,
      provenance,
      parameters,
      noop: this.#assembly.noop,
      parametersComputedBy: this.inputs.parametersComputedBy ?? this.#assembly.parametersComputedBy,
    };
  }

  #merged(report: Report): Mapping {
    const template = this.#assembly.merged(report);
    this.placeholders.refuseExposed(template, this.file, report);
    report.throwIfFailed();
    return template;
  }
}
