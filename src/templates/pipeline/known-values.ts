import { isMask } from "../../documents/secret-mask.js";
import { spelledText } from "../../documents/spans.js";
import { child, childMapping, isMapping, type Mapping, mapping, Numeral, type Value } from "../../documents/value.js";
import { valueStats } from "../../documents/value-stats.js";
import type { SuppliedParameter, SuppliedParameters } from "../parameters.js";
import { isNoEcho } from "../template.js";
import { asJson } from "./spelling.js";

const CONTEXT_KEY = "kombustion/template";

/** The context entry from which a step learns what the template's `Ref`s and `Fn::FindInMap`s give. It has no secret. */
export function knownValues(template: Mapping, supplied: SuppliedParameters, observed: Value): Mapping {
  const deployed = childMapping(child(child(observed, "composite"), "resource"), "Parameters");
  const parameters: Mapping = new Map();
  for (const [name, declaration] of childMapping(template, "Parameters")) {
    if (!isMapping(declaration) || isNoEcho(template, name)) continue;
    const values = parameterValues(declaration, supplied.get(name), textOf(deployed, name));
    if (values.size > 0) parameters.set(name, values);
  }
  const mappings = [...childMapping(template, "Mappings")].filter(([, map]) => {
    const { sensitive, deferred } = valueStats(map);
    return !sensitive && !deferred;
  });
  if (parameters.size + mappings.length === 0) return new Map();
  return mapping({ [CONTEXT_KEY]: mapping({ Parameters: parameters, Mappings: asJson(new Map(mappings)) }) });
}

function parameterValues(
  declaration: Mapping,
  supplied: SuppliedParameter | undefined,
  deployed: string | undefined,
): Mapping {
  const type = textOf(declaration, "Type") ?? "";
  // For this type the given value is the name of an SSM parameter, and not the value of the Ref.
  if (type.startsWith("AWS::SSM::Parameter::Value")) return new Map();
  const isList = type === "CommaDelimitedList" || type.startsWith("List<");
  const typed = (text: unknown): Value | undefined => {
    if (typeof text !== "string" || isMask(text)) return undefined;
    return isList ? text.split(",").map((item) => item.trim()) : text;
  };
  if (supplied === undefined)
    return mapping({ Default: typed(textOf(declaration, "Default")), Deployed: typed(deployed) });
  const usesPrevious = supplied.value === undefined && supplied.outputs === undefined;
  return mapping({ Value: typed(usesPrevious ? deployed : supplied.value) });
}

function textOf(holder: Mapping, key: string): string | undefined {
  const value = holder.get(key);
  const isScalar = value instanceof Numeral || (value !== undefined && typeof value !== "object");
  return isScalar ? spelledText(holder, key) : undefined;
}
