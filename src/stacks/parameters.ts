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
 * Which parameters keep their deployed value when none is supplied. One that is `NoEcho` or has no default always does.
 * `overrides` also keeps a value that differs from the deployed template's default.
 */
export type ParameterRetention = "all" | "overrides" | "none";

export interface ChosenParameters {
  readonly toSend: Parameter[];
  /** The parameters as a plan shows them, with secrets masked. */
  readonly shown: ParameterPlan[];
  /** Each parameter's value after the deployment, secrets included. Undefined where this run does not know it. */
  readonly values: Map<string, string | undefined>;
  /** The parameters whose values are not known yet, and for which a placeholder is sent. */
  readonly unknown: string[];
}

export interface ParameterOptions {
  readonly deployed: ReadonlyMap<string, string>;
  /** Needed only if `retention` is `overrides`. */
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

/** Chooses a value for each declared parameter: the supplied one, the deployed one or the default. */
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
    // A Deferred's result is exempt, because it was checked when it was resolved.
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
    // A deployed value is unreliable if CloudFormation masked it, or put ? in place of characters outside ASCII.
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

/** Adds to each parameter with an SSM type the values that SSM gave the stack and the change set. */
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
