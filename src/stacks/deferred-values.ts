import { Report } from "../diagnostics/report.js";
import { isMask, MASK } from "../documents/secret-mask.js";
import { child, childMapping, Deferred, describeKind, type Sensitive, type Value } from "../documents/value.js";
import { Controller } from "../functions/controller.js";
import { originOf } from "../functions/deferred/origins.js";
import { DeferredResolver } from "../functions/deferred/resolver.js";
import { Journal } from "../functions/journal.js";
import type { Workspace } from "../host/project.js";
import { parameterText } from "../templates/parameters.js";
import { describeDeferred, emptySecret, findEmpty, readsOnlyVariables } from "./empty-secrets.js";
import { type PreparedTemplate, withDescendants } from "./prepared.js";
import type { Secrets } from "./secrets.js";
import { checkParameterValues } from "./validation/parameter-values.js";

interface ResolveOptions {
  readonly workspace: Workspace;
  readonly allowedEmpty: readonly string[];
  isWanted(name: string, deferred: Deferred<Value>): boolean;
}

/** Resolves the Deferred values of a stack's declared parameters, one by one on this machine. Throws if any fails. */
export async function resolveParameters(
  { template, parameters }: PreparedTemplate,
  { workspace, allowedEmpty, isWanted }: ResolveOptions,
  report: Report,
): Promise<Map<string, string>> {
  const journal = new Journal();
  const resolver = new DeferredResolver(new Controller(workspace), journal);
  const values = new Map<string, string>();
  for (const [name, declaration] of childMapping(template, "Parameters")) {
    const deferred = parameters.get(name)?.value;
    if (!(deferred instanceof Deferred) || !isWanted(name, deferred)) continue;
    // The source line is left out, because it may be in the manifest and show a secret parameter.
    const place = { ...originOf(deferred).frame.place(), sourceLine: undefined };
    const failures = new Report();
    const result = (
      (await failures.attempt(() => resolver.resolve(deferred))) as Sensitive<Value> | undefined
    )?.unwrap();
    report.add(
      [...journal.takeDiagnostics(), ...failures.diagnostics].map((found) => ({ ...found, sourceLine: undefined })),
    );
    if (result === undefined) continue;
    const type = String(child(declaration, "Type"));
    const text = Array.isArray(result) && !type.includes("List") ? undefined : parameterText(result);
    const empty = allowedEmpty.includes(name)
      ? undefined
      : ((await findEmpty(deferred, resolver)) ?? (text === "" ? deferred : undefined));
    if (empty !== undefined) {
      report.add([emptySecret(name, `${describeDeferred(empty)} gave empty text for the parameter ${name}.`, place)]);
      continue;
    }
    if (text !== undefined && isMask(text)) {
      const message = `${describeDeferred(deferred)} gave ${MASK} for the parameter ${name}, which is how a secret is hidden.`;
      report.error("masked-value", message, { ...place, hint: "Set it to the real value." });
      continue;
    }
    if (text !== undefined && (type !== "Number" || /^\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*$/i.test(text)))
      values.set(name, text);
    else {
      const message = `${deferred.name} gave ${describeKind(result)}, which the parameter ${name}, of the type ${type}, cannot take.`;
      report.error("wrong-type", message, {
        ...place,
        hint: "Defer a call that converts it, such as join, strip or to_json.",
      });
    }
  }
  report.throwIfFailed();
  return values;
}

/**
 * Resolves and checks a stack's Deferreds before anything in the project is changed. If the stack `waits` for other
 * entries, a Deferred that may read what they create, such as a file, is left until the stack is applied.
 */
export async function resolveEarly(
  prepared: PreparedTemplate,
  context: Omit<ResolveOptions, "isWanted"> & { readonly secrets: Secrets; readonly waits: boolean },
  report: Report,
): Promise<Map<string, string>> {
  const isWanted = (_name: string, deferred: Deferred<Value>): boolean =>
    !context.waits || readsOnlyVariables(deferred);
  const values = await resolveParameters(prepared, { ...context, isWanted }, report);
  for (const { template } of withDescendants(prepared)) context.secrets.learn(template, (name) => [values.get(name)]);
  const declared = [...childMapping(prepared.template, "Parameters").keys()];
  report.add(checkParameterValues(prepared, new Map(declared.map((name) => [name, values.get(name)]))));
  return values;
}
