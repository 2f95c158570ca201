import { KombustionError } from "../../diagnostics/diagnostic.js";
import { parseJsonNumber } from "../../documents/numbers.js";
import { spelledText } from "../../documents/spans.js";
import { child, isContainer, isMapping, type Mapping, mapping, Sensitive, type Value } from "../../documents/value.js";
import type { ParameterValues } from "../parameters.js";
import type { Placeholders } from "../placeholders.js";
import { isNoEcho } from "../template.js";

/** Answers `param`, from what was supplied and the declarations that have been read so far. */
export class ParameterReader {
  readonly #declared: Mapping = new Map();

  constructor(
    private readonly supplied: ParameterValues,
    private readonly placeholders: Placeholders,
  ) {}

  declare(parameters: Mapping): void {
    for (const [name, declaration] of parameters) this.#declared.set(name, declaration);
  }

  names(): string[] {
    return [...new Set([...this.#declared.keys(), ...this.supplied.keys()])];
  }

  parameter(name: string): Value | undefined {
    const refusal = this.placeholders.refusalOf(name, "param");
    if (refusal !== undefined) throw new KombustionError([refusal]);
    const declaration = this.#declared.get(name);
    const fallback = child(declaration, "Default") ?? undefined;
    const hasDefault =
      isMapping(declaration) && fallback !== undefined && !isContainer(fallback) && !(fallback instanceof Sensitive);
    const given = this.supplied.get(name) ?? (hasDefault ? spelledText(declaration, "Default") : undefined);
    if (typeof given !== "string") return given;
    const value = typed(given, String(child(declaration, "Type")));
    if (isNoEcho(mapping({ Parameters: this.#declared }), name)) return new Sensitive(value);
    this.placeholders.used.add(name);
    return value;
  }
}

function typed(text: string, type: string): Value {
  if (type === "Number") return parseJsonNumber(text.trim()) ?? text;
  const item = type === "CommaDelimitedList" ? "String" : /^List<(.*)>$/.exec(type)?.[1];
  if (item === undefined) return text;
  return text === "" ? [] : text.split(",").map((part) => typed(part.trim(), item));
}
