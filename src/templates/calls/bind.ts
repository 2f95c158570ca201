import { failure, formatPlace, type Place } from "../../diagnostics/diagnostic.js";
import type { Report } from "../../diagnostics/report.js";
import { rewriteEntries, rewriteKeys } from "../../documents/rewrite.js";
import { placeOf } from "../../documents/spans.js";
import {
  childMapping,
  Deferred,
  describeKind,
  isNumeric,
  type Mapping,
  type Path,
  Sensitive,
  scalarText,
  type Value,
} from "../../documents/value.js";
import { type Variables, variableValue } from "../../functions/expression-forms.js";
import type { BindMap } from "../../functions/expressions.js";
import { constantSub, fitsInSub, rewriteSub } from "../sub.js";

const VARIABLE = /([$&])\{(\w+(?:\.[\w-]+)*)\}/g;
const NAME_KEYS = ["Ref", "Fn::GetAtt", "DependsOn", "Condition", "Fn::FindInMap"];

/** Fills in a block's variables, and warns once for each plain text that has a `${variable}` and no `!Sub`. */
export function variableBinder(report: Report): BindMap {
  const warned = new Set<string>();
  return (map, variables, outerPlace) => {
    const bound = bindVariables(map, variables, outerPlace);
    for (const [key, item] of map) {
      if (typeof item !== "string" || key === "Fn::Sub" || NAME_KEYS.includes(key)) continue;
      const name = /\$\{(\w+)[\w.-]*\}/.exec(item)?.[1];
      if (name === undefined || !variables.has(name)) continue;
      const place = { ...outerPlace(), ...placeOf(map, [key], "value") };
      if (warned.size === warned.add(formatPlace(place)).size) continue;
      report.warn("unbound-variable", `\${${name}} is not filled in in plain text.`, {
        ...place,
        hint: "Put !Sub before the text.",
      });
    }
    return bound;
  };
}

/** A misspelt variable stays in a computed name, which CloudFormation would refuse much later. */
export function refuseUnboundKeys(
  template: Mapping,
  written: Mapping,
  placeAt: (path: Path) => Place,
  report: Report,
): void {
  for (const section of ["Resources", "Outputs", "Conditions"]) {
    for (const key of childMapping(template, section).keys()) {
      if (!/[$&]\{/.test(key) || key.startsWith("Fn::") || childMapping(written, section).has(key)) continue;
      report.error("unknown-variable", `The name ${key} has a variable that no block around it has.`, {
        ...placeAt([section]),
        ...placeOf(template, [section, key]),
        hint: "Check it against the block's Params.",
      });
    }
  }
}

/** In a block, a variable can stand in keys, in names and in `Fn::Sub`, as the identifier of an `Fn::ForEach` can. */
function bindVariables(map: Mapping, variables: Variables, outerPlace: () => Place): Value {
  const placeAt = (key: string) => (): Place => ({ ...outerPlace(), ...placeOf(map, [key]) });
  const read = (name: string, key: string): Value | undefined =>
    variables.has(name.split(".", 1)[0] as string) ? variableValue(name, variables, placeAt(key)) : undefined;
  const refuse = (name: string, value: Value, key: string): Error =>
    failure("bad-variable", `\${${name}} is ${describeKind(value)}, which cannot be put into text.`, {
      ...placeAt(key)(),
      hint: value instanceof Sensitive ? "Pass it as a NoEcho parameter." : "Name a part of it, as in ${subnet.cidr}.",
    });

  const fill = (text: string, key: string): string =>
    text.replace(VARIABLE, (whole, sign: string, name: string) => {
      const value = read(name, key);
      if (value === undefined) return whole;
      if (value === null || (typeof value === "object" && !isNumeric(value))) throw refuse(name, value, key);
      return sign === "&" ? scalarText(value).replace(/[^A-Za-z0-9]/g, "") : scalarText(value);
    });
  const fillName = (value: Value, key: string): Value => {
    if (typeof value === "string") return fill(value, key);
    return Array.isArray(value)
      ? rewriteEntries(value, (item) => (typeof item === "string" ? fill(item, key) : item))
      : value;
  };

  function fillSub(written: Value): Value {
    // A variable may be part of another's name, as in ${Queue${name}.Arn}.
    const fillNested = (text: Value): Value =>
      typeof text === "string"
        ? text.replace(/(?<=\$\{[\w.:]{0,255})\$\{[\w.-]+\}|&\{[\w.-]+\}/g, (inner) => fill(inner, "Fn::Sub"))
        : text;
    return rewriteSub(Array.isArray(written) ? rewriteEntries(written, fillNested) : fillNested(written), (name) => {
      const value = read(name, "Fn::Sub");
      if (value === undefined) return undefined;
      if (value instanceof Sensitive || !(value instanceof Deferred || fitsInSub(value)))
        throw refuse(name, value, "Fn::Sub");
      return { value };
    });
  }

  const filled = rewriteEntries(map, (item, key) => {
    if (key === "Fn::Sub") return fillSub(item);
    if (key === "Fn::If" && Array.isArray(item))
      return rewriteEntries(item, (part, at) => (at === 0 ? fillName(part, key) : part));
    return NAME_KEYS.includes(key as string) ? fillName(item, key as string) : item;
  });
  const constant = filled !== map && filled.size === 1 ? constantSub(filled.get("Fn::Sub") ?? null) : undefined;
  return (
    constant ??
    rewriteKeys(
      filled,
      (key) => fill(key, key),
      (key, clash) => {
        throw failure("duplicate-key", `Duplicate key ${clash}: it appears twice once variables are filled in.`, {
          ...placeAt(key)(),
          hint: "Rename one of them.",
        });
      },
    )
  );
}
