import type { Diagnostic } from "../../diagnostics/diagnostic.js";
import type { Report } from "../../diagnostics/report.js";
import { isMapping, type Value } from "../../documents/value.js";
import type { FunctionRuntime } from "../../functions/frame.js";
import { Journal, type JournalEntry } from "../../functions/journal.js";
import { PluginSession } from "../../functions/plugin-session.js";
import type { PluginResource } from "../plugin-resource.js";
import { type DeferredParameters, SENSITIVE_HINT } from "./deferred-parameters.js";

/** One call of a parser that makes an ask or returns a secret. */
export class ParserSession {
  readonly #journal = new Journal();
  readonly #session: PluginSession;

  constructor(
    private readonly resource: PluginResource,
    runtime: FunctionRuntime,
    private readonly deferreds: DeferredParameters,
    /** Receives the statements that the parser made. */
    private readonly record: (entry: JournalEntry) => void,
  ) {
    const frame = runtime.frame(() => resource.place(), this.#journal);
    this.#session = new PluginSession(resource.type.plugin, resource.label, frame, { args: [] });
  }

  answer(request: Value): Promise<Value> {
    return this.#session.answer(request);
  }

  /** Reports the parser's logs, messages and failure. */
  conclude(logs: readonly string[], failure: Diagnostic | undefined, report: Report): void {
    for (const [entry] of this.#journal.take()) {
      if (entry.kind === "diagnostic") report.add([entry.diagnostic]);
      else this.record(entry);
    }
    for (const line of this.#session.shownLogs(logs)) report.note("plugin-log", line);
    if (failure !== undefined) report.add(this.#session.explain(failure));
  }

  /** The parser's result, with a parameter for each Deferred. Undefined if the result cannot go into a template. */
  async accept(result: Value, report: Report): Promise<Value | undefined> {
    const { resource } = this;
    if (this.#session.sawSecret) {
      const message = `${resource.label} was given a Sensitive value, so what it generates is Sensitive, and cannot go into a template.`;
      report.error("sensitive-in-template", message, { ...resource.place(), hint: SENSITIVE_HINT });
      return undefined;
    }
    const accepted = await this.#session.accept(result);
    const replaced = isMapping(accepted)
      ? this.deferreds.replace(accepted, [resource.name], () => resource.place(), report)
      : accepted;
    return report.failed ? undefined : replaced;
  }
}
