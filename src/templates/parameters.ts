import { failure } from "../diagnostics/diagnostic.js";
import { Report } from "../diagnostics/report.js";
import { cloudFormationDialect } from "../documents/cloudformation-dialect.js";
import { readSource } from "../documents/files.js";
import { readDocument } from "../documents/read.js";
import { placeOf, spelledText } from "../documents/spans.js";
import { type Mapping, mapping, Numeral, Sensitive, scalarText, type Value } from "../documents/value.js";
import { writeJson } from "../documents/write-json.js";
import type { ParameterValue } from "../host/manifest/read.js";
import { checkValue } from "../schemas/check.js";
import type { Schema } from "../schemas/json-schema.js";
import { describeMismatch } from "../schemas/report-mismatches.js";
import { isNoEcho } from "./template.js";

export type ParameterValues = ReadonlyMap<string, ParameterValue>;

/** `stack` is the entry under `Stacks`, and `template` is for a parameter that was made for a Deferred. */
export type ParameterSource = "environment" | "stack" | "file" | "flag" | "template";

export interface SuppliedParameter {
  /** Undefined means the stack's current value or, with `outputs`, a value that is not known yet. */
  readonly value: ParameterValue | undefined;
  readonly source: ParameterSource;
  /** The outputs of other stacks that the value is made from, such as `network.VpcId`. */
  readonly outputs?: readonly string[] | undefined;
}

export type SuppliedParameters = ReadonlyMap<string, SuppliedParameter>;

/** The parameters that one stack is given, and those that it accepts. */
export interface ParameterUse {
  /** The stack's template, and the templates nested in it. */
  readonly files: readonly string[];
  readonly parameters: SuppliedParameters;
  /** The parameters that the templates declare, or use in a placeholder or a call. */
  readonly knownParameters: ReadonlySet<string>;
}

/** `templates` are a stack's own, and then those nested in it. */
export function parameterUse(
  templates: readonly ({ readonly file: string } & Omit<ParameterUse, "files">)[],
): ParameterUse {
  return {
    files: templates.map(({ file }) => file),
    parameters: templates[0]?.parameters ?? new Map(),
    knownParameters: new Set(templates.flatMap(({ knownParameters }) => [...knownParameters])),
  };
}

const LAYERS = ["environment", "stack", "file", "flag"] as const;

export function mergeParameters(
  layers: Record<(typeof LAYERS)[number], ReadonlyMap<string, ParameterValue | undefined> | undefined>,
): Map<string, SuppliedParameter> {
  const merged = new Map<string, SuppliedParameter>();
  for (const source of LAYERS) {
    for (const [key, value] of layers[source] ?? []) {
      if (value !== undefined || !merged.has(key)) merged.set(key, { value, source });
    }
  }
  return merged;
}

/** The names of the parameters that wait for the outputs of other stacks. */
export function lateNames(parameters: SuppliedParameters): Set<string> {
  return new Set([...parameters].flatMap(([name, { outputs }]) => (outputs === undefined ? [] : [name])));
}

export function valuesOf(parameters: SuppliedParameters): ParameterValues {
  return new Map([...parameters].flatMap(([key, { value }]) => (value === undefined ? [] : [[key, value]])));
}

/**
 * The text that CloudFormation is sent for a computed value, secret or not. Undefined if the value has no text form.
 */
export function parameterText(value: Value): string | undefined {
  if (value instanceof Sensitive) return parameterText(value.unwrap());
  if (!Array.isArray(value))
    return typeof value !== "object" || value instanceof Numeral ? scalarText(value) : undefined;
  const items = value.map(parameterText);
  return items.every((item) => item?.includes(",") === false) ? items.join(",") : undefined;
}

const SHAPE = 'Write it as [{"ParameterKey": "Size", "ParameterValue": "large"}].';

const PARAMETER_FILE: Schema = {
  type: "array",
  items: {
    type: "object",
    required: ["ParameterKey"],
    additionalProperties: false,
    properties: {
      ParameterKey: { type: "string", pattern: "^\\w+$", description: "A name has only ASCII letters and digits." },
      ParameterValue: { type: ["string", "boolean"] },
      UsePreviousValue: true,
      ResolvedValue: true,
    },
  },
};

/** Reads the AWS CLI's list of `{ParameterKey, ParameterValue}`. Any of it may be secret, so no line is shown. */
export function readParameterFile(
  directory: string,
  file: string,
  warnings = new Report(),
): Map<string, string | undefined> {
  const report = new Report();
  const written = readDocument(readSource(directory, file, { secret: true }), cloudFormationDialect, report);
  // The warnings about numbers quote the value, and a parameter keeps its spelling anyway.
  warnings.add(report.diagnostics.filter(({ code }) => code === "syntax"));
  const { value, mismatches } = checkValue(written, PARAMETER_FILE);
  for (const mismatch of mismatches) {
    const found = describeMismatch(mismatch, "A parameter file", (path, part) => placeOf(written, path, part));
    report.add([{ code: "parameter-file", file, hint: SHAPE, ...found }]);
  }
  report.throwIfFailed();
  const parameters = new Map<string, string | undefined>();
  for (const [index, entry] of (value as Mapping[]).entries()) {
    const key = spelledText(entry, "ParameterKey");
    const place = placeOf(written, [index]);
    if (parameters.has(key)) {
      throw failure("parameter-file", `The parameter ${key} is given twice.`, { ...place, hint: "Remove one." });
    }
    if (entry.has("ParameterValue")) parameters.set(key, spelledText(entry, "ParameterValue"));
    else if (/^true$/i.test(spelledText(entry, "UsePreviousValue"))) parameters.set(key, undefined);
    else {
      throw failure("parameter-file", `The parameter ${key} has no ParameterValue.`, { ...place, hint: SHAPE });
    }
  }
  return parameters;
}

/** Writes the AWS CLI's parameter file. A `NoEcho` value is never written: its entry says `UsePreviousValue`. */
export function formatParameterFile(parameters: SuppliedParameters, isSecret: (key: string) => boolean): string {
  return writeJson(
    Array.from(parameters, ([key, { value }]) =>
      mapping({
        ParameterKey: key,
        ...(typeof value !== "string" || isSecret(key) ? { UsePreviousValue: true } : { ParameterValue: value }),
      }),
    ),
  );
}

export function secretParameters(templates: readonly Mapping[], parameters: SuppliedParameters): string[] {
  return [...valuesOf(parameters)].flatMap(([key, value]) =>
    typeof value !== "string" || templates.some((template) => isNoEcho(template, key)) ? [key] : [],
  );
}
