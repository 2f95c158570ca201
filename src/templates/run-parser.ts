import type { Report } from "../diagnostics/report.js";
import type { Span } from "../documents/spans.js";
import type { Mapping } from "../documents/value.js";
import { encodeValue } from "../host/runtime/wire.js";
import { describeMismatch } from "../schemas/report-mismatches.js";
import type { ExpansionBudget } from "./budget.js";
import type { ParserSession } from "./calls/parser-session.js";
import type { TemplateCalls } from "./calls/template-calls.js";
import { fragmentFaults } from "./fragment.js";
import { propertiesToPass } from "./own-references.js";
import { untypedPaths } from "./placeholders.js";
import type { PluginResource } from "./plugin-resource.js";
import type { PluginTypes } from "./plugin-types.js";

/** The state shared by all plugin resources of one template. */
export interface ExpansionContext {
  readonly types: PluginTypes;
  readonly budget: ExpansionBudget;
  readonly untyped: ReadonlySet<Span>;
  /** Loads the function runtime, for a parser that makes an ask. */
  openCalls(): Promise<TemplateCalls>;
}

const MOST_FAULTS_PER_RESULT = 10;

/** Calls a resource's parser and returns its checked result, or reports why there is none. */
export async function runParser(
  resource: PluginResource,
  context: ExpansionContext,
  report: Report,
): Promise<Mapping | undefined> {
  const { budget, untyped, openCalls } = context;
  const { name, type } = resource;
  const properties = propertiesToPass(resource);
  let session: ParserSession | undefined;
  const open = async (): Promise<ParserSession> => {
    session ??= (await openCalls()).sessionFor(resource);
    return session;
  };
  const untypedText = untypedPaths(properties, untyped);
  const outcome = await type.plugin.running.run(
    { kind: "parse", parser: type.parser, name, properties: encodeValue(properties), untypedText },
    async (request) => (await open()).answer(request),
    () => !budget.isSpent,
  );
  const failure = outcome.status === "failed" ? outcome.failure : undefined;
  if (session === undefined) for (const line of outcome.logs) report.note("plugin-log", `${resource.label}: ${line}`);
  for (const mismatch of outcome.mismatches) {
    const found = describeMismatch(mismatch, "Properties", (path, part) =>
      resource.place(["Properties", ...path], part),
    );
    report.add([{ ...found, code: "property", message: `${resource.label}: ${found.message}` }]);
  }
  if (session !== undefined) session.conclude(outcome.logs, failure, report);
  else if (failure) report.add([{ ...failure, ...resource.place(), message: `${resource.label}: ${failure.message}` }]);
  if (outcome.status !== "done") return undefined;
  const given = outcome.result ?? null;
  const result =
    session || outcome.hasSecrets
      ? await report.attempt(async () => (await open()).accept(given, report), resource.place())
      : given;
  if (result === undefined || budget.isSpent) return undefined;
  budget.charge(result, () => resource.place());
  const faults = fragmentFaults(result, properties);
  for (const { message, hint } of faults.slice(0, MOST_FAULTS_PER_RESULT)) {
    report.error("plugin-bad-result", `${resource.label}: The plugin returned ${message}.`, {
      ...resource.place(),
      hint,
    });
  }
  return faults.length === 0 ? (result as Mapping) : undefined;
}
