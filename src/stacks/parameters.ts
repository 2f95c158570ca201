import type { Parameter } from "@aws-sdk/client-cloudformation";
import type { Report } from "../diagnostics/report.js";
import { isMask, MASK } from "../documents/secret-mask.js";
import { placeOf } from "../documents/spans.js";
import {
  child,
  childMapping,
  Deferred,
  isContainer,
  type Mapping,
  type Scalar,
  Sensitive,
  scalarText,
  type Value,
} from "../documents/value.js";
import { isNoEcho } from "../templates/template.js";
import { emptySecret, isBlank } from "./empty-secrets.js";
import { KNOWN_AT_APPLY, placeholderFor } from "./placeholders.js";
import type { ParameterPlan } from "./plan/model.js";
import type { PreparedTemplate } from "./prepared.js";
import { QUOTAS } from "./quotas.js";

export const awaitsOutputs = ({ unknown }: ParameterPlan): boolean => unknown === true;

export const isFromSsm = (declaration: Value | undefined): boolean =>
  String(child(declaration, "Type")).startsWith("AWS::SSM::Parameter::Value");

/**
 * Which deployed values stay where none is supplied. Those that are `NoEcho`, or have no default, always do.
 * `overrides` keeps any that was not simply the default of its day.
 */
export type ParameterRetention = "all" | "overrides" | "none";

export interface ChosenParameters {
  readonly toSend: Parameter[];
  /** With secrets masked. */
  readonly shown: ParameterPlan[];
  /** What each will be, secrets included. Undefined where that is not known here. */
  readonly values: Map<string, string | undefined>;
  /** Those that are sent a placeholder. */
  readonly unknown: string[];
}

export interface ParameterOptions {
  readonly deployed: ReadonlyMap<string, string>;
  /** Needed only to keep `overrides`. */
  readonly deployedTemplate: Mapping | undefined;
  readonly retention: ParameterRetention;
  /** The results of Deferreds. A plan has none. */
  readonly resolved: ReadonlyMap<string, string>;
  /** The secrets that are meant to be empty. */
  readonly allowedEmpty: readonly string[];
}

export function defaultOf(template: Mapping | undefined, name: string): string | undefined {
  const written = child(childMapping(template, "Parameters").get(name), "Default") ?? undefined;
  return written === undefined || isContainer(written) ? undefined : scalarText(written as Scalar);
}

/** A value for each declared parameter. */
export function chooseParameters(
  prepared: PreparedTemplate,
  options: ParameterOptions,
  report: Report,
): ChosenParameters {
  const { generated, template, parameters: supplied } = prepared;
  const { deployed, deployedTemplate, retention, resolved, allowedEmpty } = options;
  const chosen: ChosenParameters = { toSend: [], shown: [], values: new Map(), unknown: [] };
  for (const [name, declaration] of childMapping(template, "Parameters")) {
    const place = { file: generated.file, ...placeOf(template, ["Parameters", name]) };
    const fallback = defaultOf(template, name);
    const hasDefault = (child(declaration, "Default") ?? null) !== null;
    const before = deployed.get(name);
    const isSecret = isNoEcho(template, name) || before === MASK;
    const { value, outputs, source: suppliedBy = "default" } = supplied.get(name) ?? {};
    const deferred = value instanceof Deferred ? value.name : undefined;
    let source: ParameterPlan["source"] = suppliedBy;
    let after = value instanceof Deferred ? resolved.get(name) : value instanceof Sensitive ? value.unwrap() : value;
    chosen.values.set(name, undefined);
    if ((deferred ?? outputs) !== undefined && after === undefined) {
      const sent = before === undefined ? { ParameterValue: placeholderFor(declaration) } : { UsePreviousValue: true };
      if (before === undefined) chosen.unknown.push(name);
      chosen.toSend.push({ ParameterKey: name, ...sent });
      const unknown = value === undefined || undefined;
      const shown = { name, before: isSecret ? before && MASK : before, after: KNOWN_AT_APPLY };
      chosen.shown.push({ ...shown, source, changes: undefined, deferred, outputs, unknown });
      continue;
    }
    if (isSecret && after !== undefined && isMask(after)) {
      const message = `${name} is given ${MASK}, which is how CloudFormation hides a NoEcho value`;
      const details = { ...place, hint: `Supply the real value with --param ${name}=…, or leave it out to keep it.` };
      if (before === undefined) {
        report.error("masked-value", `${message}, and the stack has no value to keep.`, details);
        continue;
      }
      report.warn("masked-value", `${message}, so it keeps its deployed value.`, details);
      after = undefined;
    }
    // A Deferred's result was checked as it arrived.
    if (isSecret && deferred === undefined && isBlank(after) && !allowedEmpty.includes(name))
      report.add([emptySecret(name, `The NoEcho parameter ${name} is given empty text.`, place)]);
    const wasDefault = retention === "overrides" && before === defaultOf(deployedTemplate, name);
    const isKept = supplied.has(name) || isSecret || !hasDefault || (retention !== "none" && !wasDefault);
    if (after !== undefined) chosen.toSend.push({ ParameterKey: name, ParameterValue: after });
    else if (before !== undefined && isKept) {
      chosen.toSend.push({ ParameterKey: name, UsePreviousValue: true });
      [after, source] = [before, "previous"];
    } else [after, source] = [fallback, "default"];
    if (after === undefined) {
      const hint = `Pass --param ${name}=…, or give it a Default.`;
      if (!hasDefault) report.error("no-parameter", `The parameter ${name} has no value.`, { ...place, hint });
      continue;
    }
    if (Buffer.byteLength(after) > QUOTAS.parameterValue) {
      const message = `The value of ${name} is past the limit of ${QUOTAS.parameterValue} bytes.`;
      report.error("quota", message, { ...place, hint: "Keep it in S3 or SSM." });
    }
    // A kept value may have come back masked, or with ? for each character outside ASCII.
    if (source !== "previous" || !(isSecret || after.includes("?"))) chosen.values.set(name, after);
    const isUnknown = isSecret && before !== undefined && source !== "previous";
    chosen.shown.push({
      name,
      before: isSecret && before !== undefined ? MASK : before,
      after: isSecret ? MASK : after,
      source,
      changes: isUnknown ? undefined : before !== after,
      unusedDefault: source === "previous" && !isSecret && fallback !== after ? fallback : undefined,
      deferred,
      outputs,
    });
  }
  return chosen;
}

/** With what SSM has for each parameter of its types, in the stack and in the change set. */
export function withResolvedValues(
  parameters: readonly ParameterPlan[],
  [deployed, proposed]: readonly [ReadonlyMap<string, string> | undefined, ReadonlyMap<string, string>],
): ParameterPlan[] {
  return parameters.map((one) => {
    const [before, after] = [deployed?.get(one.name), proposed.get(one.name)];
    if (after === undefined || one.after === KNOWN_AT_APPLY) return one;
    if (one.after === MASK) return { ...one, changes: undefined };
    return { ...one, changes: one.changes || before !== after, resolved: { before, after } };
  });
}
