import type { Parameter } from "@aws-sdk/client-cloudformation";
import type { Report } from "../diagnostics/report.js";
import { MASK } from "../documents/secret-mask.js";
import { placeOf } from "../documents/spans.js";
import { child, childMapping, Deferred, isContainer, type Scalar, Sensitive, scalarText } from "../documents/value.js";
import type { ParameterSource } from "../templates/parameters.js";
import { isNoEcho } from "../templates/template.js";
import { KNOWN_AT_APPLY, placeholderFor } from "./placeholders.js";
import type { Prepared } from "./prepared.js";
import { QUOTAS } from "./quotas.js";

export interface ParameterPlan {
  readonly name: string;
  readonly before: string | undefined;
  readonly after: string;
  readonly source: ParameterSource | "previous" | "default";
  /** Undefined where a secret hides whether it does. */
  readonly changes: boolean | undefined;
  /** The template's default, where the deployed value is kept in its place. */
  readonly unusedDefault?: string | undefined;
  /** The function whose result it is, if it is Deferred. */
  readonly deferred?: string | undefined;
  /** Those of other stacks that it is made from. */
  readonly outputs?: readonly string[] | undefined;
  /** Those outputs are not known until their stacks are applied. */
  readonly unknown?: true | undefined;
}

export const awaitsOutputs = ({ unknown }: ParameterPlan): boolean => unknown === true;

export interface ChosenParameters {
  readonly toSend: Parameter[];
  /** With secrets masked. */
  readonly shown: ParameterPlan[];
  /** Those that are sent a placeholder. */
  readonly unknown: string[];
}

export interface Choosing {
  readonly deployed: ReadonlyMap<string, string>;
  /** Whether one that is not supplied keeps its deployed value. */
  readonly keepsDeployed: boolean;
  /** The results of Deferreds. A plan has none. */
  readonly resolved: ReadonlyMap<string, string>;
}

/** A value for each declared parameter. */
export function chooseParameters(
  { generated: { file }, template, parameters: supplied }: Prepared,
  { deployed, keepsDeployed, resolved }: Choosing,
  report: Report,
): ChosenParameters {
  const chosen: ChosenParameters = { toSend: [], shown: [], unknown: [] };
  for (const [name, declaration] of childMapping(template, "Parameters")) {
    const refuse = (code: string, message: string, hint: string): void =>
      report.error(code, message, { file, ...placeOf(template, ["Parameters", name]), hint });
    const written = child(declaration, "Default") ?? undefined;
    const fallback = written === undefined || isContainer(written) ? undefined : scalarText(written as Scalar);
    const before = deployed.get(name);
    const { value, outputs, source: suppliedBy = "default" } = supplied.get(name) ?? {};
    const deferred = value instanceof Deferred ? value.name : undefined;
    let source: ParameterPlan["source"] = suppliedBy;
    let after = value instanceof Deferred ? resolved.get(name) : value instanceof Sensitive ? value.unwrap() : value;
    const isSecret = isNoEcho(template, name) || before === MASK;
    if ((deferred ?? outputs) !== undefined && after === undefined) {
      const sent = before === undefined ? { ParameterValue: placeholderFor(declaration) } : { UsePreviousValue: true };
      if (before === undefined) chosen.unknown.push(name);
      chosen.toSend.push({ ParameterKey: name, ...sent });
      const unknown = value === undefined || undefined;
      const shown = { name, before: isSecret ? before && MASK : before, after: KNOWN_AT_APPLY };
      chosen.shown.push({ ...shown, source, changes: undefined, deferred, outputs, unknown });
      continue;
    }
    if (after !== undefined) chosen.toSend.push({ ParameterKey: name, ParameterValue: after });
    else if (keepsDeployed && before !== undefined) {
      chosen.toSend.push({ ParameterKey: name, UsePreviousValue: true });
      [after, source] = [before, "previous"];
    } else [after, source] = [fallback, "default"];
    if (after === undefined) {
      if (written === undefined)
        refuse("no-parameter", `The parameter ${name} has no value.`, `Pass --param ${name}=…, or give it a Default.`);
      continue;
    }
    if (Buffer.byteLength(after) > QUOTAS.parameterValue) {
      refuse(
        "quota",
        `The value of ${name} is past the limit of ${QUOTAS.parameterValue} bytes.`,
        "Keep it in S3 or SSM.",
      );
    }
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
