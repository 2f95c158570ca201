import type { Diagnostic, Place } from "../diagnostics/diagnostic.js";
import { Deferred, isContainer, type Sensitive, type Value } from "../documents/value.js";
import type { DeferredResolver } from "../functions/deferred/resolver.js";

const SOURCES = ["env", "read_file", "read_url"];

export const isBlank = (value: Value | undefined): boolean => typeof value === "string" && value.trim() === "";

/** The error for a secret that is empty. `name` is the parameter or variable that would receive it. */
export function emptySecret(name: string, message: string, place: Place): Diagnostic {
  const hint = `CI services give empty text for a secret that is not set. Set it or, if it is meant to be empty, pass --allow-empty ${name}.`;
  return { severity: "error", code: "empty-secret", message, ...place, hint };
}

/** Each Deferred in `value`, inner ones too. */
function deferredsIn(value: Value | undefined): Deferred<Value>[] {
  if (isContainer(value)) return [...value.values()].flatMap(deferredsIn);
  return value instanceof Deferred ? [value, ...value.args.flatMap(deferredsIn)] : [];
}

/**
 * Whether the value's Deferreds read only environment variables, so that applying other entries cannot change the
 * result. A plugin's function may read anything.
 */
export function readsOnlyVariables(value: Value): boolean {
  return deferredsIn(value).every(({ name }) => !/^(read_file|read_url|resolve)$|::/.test(name));
}

/** Whether the Deferred is an `env` call with a default for when the variable is not set. */
export const isOptional = ({ name, args }: Deferred<Value>): boolean => name === "env" && args.length > 1;

/**
 * Finds the call that gave empty text: `deferred` itself, or an inner call that reads a secret, such as a password that
 * is joined into a URL. `resolver` has cached the results, so no call runs again.
 */
export async function findEmpty(
  deferred: Deferred<Value>,
  resolver: DeferredResolver,
): Promise<Deferred<Value> | undefined> {
  for (const one of deferredsIn(deferred)) {
    if (one !== deferred && (isOptional(one) || !SOURCES.includes(one.name))) continue;
    if (isBlank(((await resolver.resolve(one)) as Sensitive<Value>).unwrap())) return one;
  }
  return undefined;
}

export function describeDeferred({ name, args: [first] }: Deferred<Value>): string {
  return name === "env" && typeof first === "string" ? `The variable ${first}` : name;
}
