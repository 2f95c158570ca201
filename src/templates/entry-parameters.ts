import type { Report } from "../diagnostics/report.js";
import { inheritSpans, spelledText } from "../documents/spans.js";
import { isContainer, type Mapping, Sensitive } from "../documents/value.js";
import type { FunctionContext } from "../functions/context.js";
import type { ParameterValue } from "../host/manifest/read.js";
import type { ComputedValue } from "./calls/manifest-values.js";

/** The values of some of a stack's `Parameters` in the manifest, with any outputs already in place. */
export async function entryParameters(
  written: Mapping,
  isWanted: (name: string) => boolean,
  context: Pick<FunctionContext, "workspace" | "plugins" | "facts">,
  report: Report,
): Promise<ComputedValue<Map<string, ParameterValue>>> {
  const literal = new Map<string, ParameterValue>();
  const calls: Mapping = inheritSpans(new Map(), written);
  for (const [name, value] of written) {
    if (!isWanted(name)) continue;
    if (isContainer(value) || name.startsWith("Fn::")) calls.set(name, value);
    else literal.set(name, value instanceof Sensitive ? (value as Sensitive<string>) : spelledText(written, name));
  }
  if (calls.size === 0) return { value: literal, computedBy: undefined };
  const { evaluateEntryValues, readParameters } = await import("./calls/manifest-values.js");
  const { value, computedBy } = await evaluateEntryValues(
    calls,
    { ...context, isForCloudFormation: true },
    readParameters,
    report,
  );
  return { value: new Map([...value, ...literal]), computedBy };
}
