import type { Place } from "../../diagnostics/diagnostic.js";
import type { Report } from "../../diagnostics/report.js";
import { rewriteEntries } from "../../documents/rewrite.js";
import { placeOf } from "../../documents/spans.js";
import { Deferred, describeKind, isMapping, type Mapping, Sensitive, type Value } from "../../documents/value.js";
import { valueStats } from "../../documents/value-stats.js";
import type { FunctionContext } from "../../functions/context.js";
import { FunctionDispatcher } from "../../functions/dispatcher.js";
import { Evaluator } from "../../functions/expressions.js";
import type { ParameterValue } from "../../host/manifest/read.js";
import { parameterText } from "../parameters.js";
import { unfitForParameter } from "./deferred-parameters.js";

export interface ComputedValue<T> {
  readonly value: T;
  /** A plugin's function or backend that contributed to the value. */
  readonly computedBy: string | undefined;
}

/** Evaluates the calls in a part of the manifest. Their failures go to `report`. */
export async function evaluateSetting(
  written: Value,
  place: () => Place,
  runtime: FunctionDispatcher,
  report: Report,
): Promise<ComputedValue<Value>> {
  const frame = runtime.frame(place);
  const value = await new Evaluator().evaluate(written, frame);
  let computedBy: string | undefined;
  for (const [entry] of frame.journal.take()) {
    if (entry.kind === "diagnostic") report.add([entry.diagnostic]);
    else if (entry.kind === "plugin") computedBy = entry.label;
  }
  return { value, computedBy };
}

/** Evaluates the values of a stack or a playbook, whose source lines are never shown. Throws if a call fails. */
export async function evaluateEntryValues<T>(
  written: Mapping,
  context: FunctionContext,
  read: (values: Value, place: (name: string) => Place, report: Report) => T,
  warnings: Report,
): Promise<ComputedValue<T>> {
  const place = (name: string): Place => placeOf(written, [written.has(name) ? name : "Fn::Call"]);
  return warnings.withoutLines(async (report) => {
    const { value, computedBy } = await evaluateSetting(
      written,
      () => place(""),
      new FunctionDispatcher(context),
      report,
    );
    report.throwIfFailed();
    return { value: read(value, place, report), computedBy };
  });
}

export function readParameters(
  values: Value,
  placeOfParameter: (name: string) => Place,
  report: Report,
): Map<string, ParameterValue> {
  const parameters = new Map<string, ParameterValue>();
  const refuse = (name: string, message: string): void =>
    report.error("manifest", message, {
      ...placeOfParameter(name),
      hint: "Make text of it with a function such as join or to_json.",
    });
  const content = values instanceof Sensitive ? values.unwrap() : values;
  if (!isMapping(content)) {
    if (content !== null) refuse("", `Parameters must be a map, not ${describeKind(content)}.`);
    return parameters;
  }
  for (const [name, value] of content === values ? content : rewriteEntries(content, (item) => new Sensitive(item))) {
    const inner = value instanceof Sensitive ? value.unwrap() : value;
    if (inner instanceof Deferred) {
      const unfit = unfitForParameter(inner, true);
      if (unfit === undefined) parameters.set(name, inner);
      else refuse(name, unfit);
      continue;
    }
    const text = parameterText(value);
    if (text === undefined)
      refuse(
        name,
        `The parameter ${name} must be text, a number, a boolean or a list of those without commas, not ${describeKind(inner)}.`,
      );
    else parameters.set(name, valueStats(value).sensitive ? new Sensitive(text) : text);
  }
  return parameters;
}
