import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { Report } from "../diagnostics/report.js";
import type { SourceText } from "../diagnostics/source-text.js";
import { nearMiss } from "../diagnostics/suggest.js";
import { rewriteEntries, rewriteKeys } from "../documents/rewrite.js";
import { placeOf, type Span, spanOf } from "../documents/spans.js";
import {
  type Container,
  childMapping,
  isContainer,
  isMapping,
  type Key,
  type Mapping,
  type Value,
} from "../documents/value.js";
import type { ParameterValues } from "./parameters.js";
import { isNoEcho } from "./template.js";

const PLACEHOLDER = /\{\{(?:-\s)?\s*\.(\w+)\s*(?:\s-)?\}\}/g;
const GO_PIPELINE = /\{\{-?\s*\.(\w+)\s*\|/g;
// Text with Go's control structures is a template for some other program.
const GO_TEMPLATE = /\{\{-?\s*(range|with|define|template|end|\$\w+)\b/;

/** Replaces `{{ .Name }}` in a template and its fragments, inside scalars that are already parsed, so a value cannot add YAML. */
export class Placeholders {
  /** The parameters whose values a placeholder or `param` has exposed. */
  readonly used = new Set<string>();
  /** Entries that are nothing but a placeholder. A plugin's schema may read their text as a number or boolean. */
  readonly untyped = new Set<Span>();

  /** `late` are parameters that have no value until another stack has been applied. */
  constructor(
    readonly parameters: ParameterValues,
    private readonly late: ReadonlySet<string> = new Set(),
    readonly expected: readonly string[] = [],
  ) {}

  /** The error for using, during expansion, a parameter whose value is known only when the stack is applied. */
  refusalOf(name: string, use: string): Diagnostic | undefined {
    if (!this.late.has(name)) return undefined;
    const message = `${name} comes from the output of another stack, so it is not known when ${use} is worked out.`;
    return { severity: "error", code: "late-parameter", message, hint: `Use !Ref ${name}, or \${${name}} in !Sub.` };
  }

  fill({ text }: SourceText, template: Mapping, report: Report): Mapping {
    return text.includes("{{") ? fillPlaceholders(template, this, report) : template;
  }

  /** A fragment or a plugin may declare as `NoEcho` a parameter that has already been used. */
  refuseExposed(template: Mapping, file: string, report: Report): void {
    const exposed = [...this.used].filter((name) => isNoEcho(template, name));
    // Earlier diagnostics are dropped, since they may quote the secret.
    if (exposed.length > 0) report.take();
    for (const name of exposed) {
      this.used.delete(name);
      const message = `${name} is a NoEcho parameter, and {{ .${name} }} or param would write its value into the template.`;
      report.error("secret-placeholder", message, { file, hint: `Use !Ref ${name}.` });
    }
  }
}

function fillPlaceholders(template: Mapping, placeholders: Placeholders, report: Report): Mapping {
  const { parameters, used, untyped } = placeholders;
  const warned = new Set<string>();
  const path: Key[] = [];

  function fill(text: string, span: Span | undefined): string {
    if (!text.includes("{{")) return text;
    const isSubText = path.at(-1) === "Fn::Sub" || (path.at(-2) === "Fn::Sub" && path.at(-1) === 0);
    let result = "";
    let last = "";
    let done = 0;
    // A value must not open a variable of Fn::Sub, alone or with the text on either side of it.
    const append = (piece: string): void => {
      result += isSubText && last === "$" && piece.startsWith("{") ? `{!${piece.slice(1)}` : piece;
      last = piece.at(-1) ?? last;
    };
    const isForeign = GO_TEMPLATE.test(text);
    for (const { 0: placeholder, 1: name = "", index } of text.matchAll(PLACEHOLDER)) {
      const value = valueFor(name, isForeign);
      if (value === undefined) continue;
      if (span !== undefined && placeholder === text) untyped.add(span);
      append(text.slice(done, index));
      append(isSubText ? value.replaceAll("${", "${!") : value);
      done = index + placeholder.length;
    }
    append(text.slice(done));
    for (const [, name = ""] of text.matchAll(GO_PIPELINE)) {
      if (parameters.has(name)) warnOnce(`{{ .${name} | … }} is left as text.`, "Only {{ .Name }} is replaced.");
    }
    return result;
  }

  function valueFor(name: string, isForeign: boolean): string | undefined {
    const value = parameters.get(name);
    const refusal = isForeign ? undefined : placeholders.refusalOf(name, `{{ .${name} }}`);
    if (refusal !== undefined) report.add([{ ...refusal, ...placeOf(template, path, "value") }]);
    else if (value === undefined && !isForeign) reportUnfilled(name);
    if (value === undefined) return undefined;
    if (typeof value === "string" && !isNoEcho(template, name)) {
      used.add(name);
      return value;
    }
    const kind = typeof value === "string" ? "NoEcho" : value[Symbol.toStringTag];
    report.error(
      "secret-placeholder",
      `${name} is a ${kind} parameter, and {{ .${name} }} would write its value into the template.`,
      {
        ...placeOf(template, path, "value"),
        hint: `Use !Ref ${name}.`,
      },
    );
    return undefined;
  }

  /**
   * An unknown placeholder may be meant for another program, so it is a warning. One that is nearly a known name is an
   * error.
   */
  function reportUnfilled(name: string): void {
    const known = [...parameters.keys(), ...childMapping(template, "Parameters").keys(), ...placeholders.expected];
    const meant = known.includes(name) ? name : nearMiss(name, known);
    const supply = `supply it with --param ${name}=… or --environment.`;
    if (meant === undefined) {
      warnOnce(`${name} is not a supplied parameter, so {{ .${name} }} is left as text.`, `If it is one, ${supply}`);
      return;
    }
    const remedy = meant === name ? `A Default does not fill it: use !Ref, or ${supply}` : `Did you mean ${meant}?`;
    report.error("unfilled-placeholder", `${name} is not a supplied parameter, so {{ .${name} }} cannot be filled.`, {
      ...placeOf(template, path, "value"),
      hint: `${remedy} To keep it as text, write !Join ["", ["{{", " .${name} }}"]].`,
    });
  }

  function warnOnce(message: string, hint: string): void {
    if (!warned.has(message))
      report.warn("unfilled-placeholder", message, { ...placeOf(template, path, "value"), hint });
    warned.add(message);
  }

  function visit(container: Container): Container {
    const filled = rewriteEntries(container, (item, key): Value => {
      path.push(key);
      const result = isContainer(item)
        ? visit(item)
        : typeof item === "string"
          ? fill(item, spanOf(container, key))
          : item;
      path.pop();
      return result;
    });
    if (!isMapping(filled)) return filled;
    const fillKey = (key: string): string => {
      path.push(key);
      const result = fill(key, undefined);
      path.pop();
      return result;
    };
    return rewriteKeys(filled, fillKey, (key, clash) => {
      const message = `Duplicate key ${clash}: it appears twice in one map once parameters are filled in.`;
      report.error("duplicate-key", message, { ...placeOf(filled, [key]), hint: "Rename or remove one of them." });
    });
  }

  return visit(template) as Mapping;
}

/** The paths in `value` of the entries in `untyped`, each as JSON. */
export function untypedPaths(value: Value, untyped: ReadonlySet<Span>, path: Key[] = []): string[] {
  if (untyped.size === 0 || !isContainer(value)) return [];
  return [...value.entries()].flatMap(([key, item]) =>
    untyped.has(spanOf(value, key) as Span)
      ? JSON.stringify([...path, key])
      : untypedPaths(item, untyped, [...path, key]),
  );
}
