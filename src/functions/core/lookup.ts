import { failure } from "../../diagnostics/diagnostic.js";
import { Deferred, formatPath, type Mapping, mapping, Sensitive, type Value } from "../../documents/value.js";
import { valueStats } from "../../documents/value-stats.js";
import type { Mismatch } from "../../schemas/check.js";
import { deferredPlaceholder } from "../../schemas/kinds.js";
import type { TypeScope } from "../../schemas/puppet/aliases.js";
import { TypeSyntaxError } from "../../schemas/puppet/syntax.js";
import { describeSyntaxError, parseType, typeMismatches } from "../../schemas/puppet/types.js";
import { CallError } from "../call-error.js";
import { originOf, recordOrigin } from "../deferred/origins.js";
import { replaceDeferreds } from "../deferred/walk.js";
import type { CallSite } from "../frame.js";
import { requireSecrets } from "../grants.js";
import { typeScopeOf } from "../type-scope.js";
import { type CoreFunctions, optional, required } from "./declare.js";

const KEY = "Variant[String[1], Array[String[1], 1]]";
const MERGE = "Optional[Variant[String, Hash]]";
const OPTIONS = `value_type => Optional[String], merge => ${MERGE}, default_value => Any, override => Optional[Hash], default_values_hash => Optional[Hash]`;

async function lookUp(site: CallSite, names: string | string[], options: Mapping): Promise<Value> {
  const { frame } = site;
  const keys = [names].flat();
  const type = options.get("value_type") as string | null | undefined;
  const check = typeCheck(type, await typeScopeOf(type ?? "", frame), keys, frame.isSecret);
  const [override, defaults] = ["override", "default_values_hash"].map(
    (name) => (options.get(name) ?? undefined) as Mapping | undefined,
  );
  const merge = options.get("merge") ?? undefined;
  const { sensitive, deferred } = valueStats(merge ?? null);
  if (sensitive || deferred) throw new CallError("the merge cannot be Sensitive or Deferred");
  for (const key of keys) {
    const found = await frame.runtime.hiera.find(key, { merge, override, defaults }, frame);
    if (found === undefined) continue;
    // The grant is checked before the type, since a type check can reveal the content.
    if (valueStats(found).sensitive) requireSecrets(frame, "Getting a Sensitive value from lookup");
    // A role can have a Deferred answered, which a plugin's code cannot.
    if (frame.caller?.isRole && valueStats(found).deferred) requireSecrets(frame, "Getting a Deferred from lookup");
    return check(found, "value");
  }
  const fallback = keys.map((key) => defaults?.get(key)).find((value) => value !== undefined);
  if (fallback !== undefined) return check(fallback, "default");
  if (site.blockArity !== undefined) return check(await site.runBlock(names), "default");
  if (options.has("default_value")) {
    frame.runtime.hiera.warnIfAbsent(frame);
    return check(options.get("default_value") as Value, "default");
  }
  // A plugin may try thousands of keys, and a hint reads all the data.
  const hint = frame.isSecret || frame.caller ? undefined : frame.runtime.hiera.hintForMissing(keys[0] as string);
  throw new CallError("no value was found", { code: "not-found", detail: keys.join(", "), hint });
}

function typeCheck(
  text: string | null | undefined,
  types: TypeScope,
  keys: string[],
  isSecret: boolean,
): (value: Value, what: string) => Value {
  try {
    const type = parseType(text ?? "Any", types);
    return (value, what) => {
      let [mismatch] = typeMismatches(value, type);
      if (mismatch === undefined) return value;
      if (valueStats(value).deferred) {
        const standIns = replaceDeferreds(value, (deferred) => deferredPlaceholder(originOf(deferred).kinds));
        [mismatch] = typeMismatches(standIns, type, { isEarly: true });
        if (mismatch === undefined) return checkedLate(value, (late) => typeMismatches(late, type));
      }
      const inside = mismatch.path.length === 0 ? "" : `${isSecret ? "something" : formatPath(mismatch.path)} in `;
      const details = {
        code: "wrong-type",
        detail: keys.join(", "),
        hint: isSecret ? undefined : (secretHint(value, text ?? "", type.kinds) ?? mismatch.hint),
      };
      throw new CallError(
        isSecret ? `the ${what} is not of the type asked for` : `${inside}the ${what} ${mismatch.message}`,
        details,
      );
    };
  } catch (error) {
    if (!(error instanceof TypeSyntaxError)) throw error;
    throw new CallError("the type is not valid", {
      detail: `${text} ${describeSyntaxError(error)}`,
      hint: isSecret ? undefined : lookupTypeHint(text ?? "", error),
    });
  }
}

/** The hint for a type that does not parse. It is often another argument, in the wrong place. */
export function lookupTypeHint(text: string, error: TypeSyntaxError): string | undefined {
  if (/^(first|unique|hash|deep)$/.test(text)) return "The merge comes after the type, as in [lookup, key, Any, deep].";
  return /^[A-Z]/.test(text) ? error.hint : "A default is the fourth argument, as in [lookup, key, null, null, small].";
}

/** `kinds` are those that the type `text` admits. The hint tells nothing of the secret but that it is text. */
function secretHint(value: Value, text: string, kinds: readonly string[]): string | undefined {
  if (!(value instanceof Sensitive)) return undefined;
  const isWrapped = /Sensitive/.test(text);
  const refusesText = isWrapped ? /Sensitive\[(Integer|Float|Numeric|Boolean)\b/.test(text) : !kinds.includes("String");
  if (typeof value.unwrap() === "string" && refusesText)
    return "The key is a secret, and is text, as every encrypted value is: ask for Sensitive[String].";
  return isWrapped ? undefined : `The key is a secret: ask for Sensitive[${text}].`;
}

/** Copies a Deferred whose declared type fits, and adds a check of its actual result. */
function checkedLate(value: Value, mismatchesOf: (value: Value) => Mismatch[]): Value {
  if (!(value instanceof Deferred)) return value;
  const check = (content: Value): void => {
    if ([content, new Sensitive(content)].some((reading) => mismatchesOf(reading).length === 0)) return;
    throw failure(
      "wrong-type",
      `lookup: what ${value.name} gave is not of the type asked for.`,
      originOf(value).frame.place(),
    );
  };
  return recordOrigin(new Deferred(value.name, value.args), { ...originOf(value), check });
}

const WITH_BLOCK = { block: "optional", blockArity: 1 } as const;

export const LOOKUP: CoreFunctions = {
  lookup: {
    description:
      "The value of a key in the project's Hiera data, or of the first of several keys that has one. The type is checked. The merge is first, unique, hash or deep, or a map with strategy and its options. Without a value it gives the default, or what the block gives for the key, or else is an error.",
    grant: "lookup",
    reads: "outline",
    keepsBlockResults: true,
    dispatch: [
      {
        params: [
          required("key", KEY),
          optional("type", "Optional[String]"),
          optional("merge", MERGE),
          optional("default", "Any"),
        ],
        ...WITH_BLOCK,
        run(key: string, type?: Value, merge?: Value, fallback?: Value) {
          return lookUp(this, key, mapping({ value_type: type, merge, default_value: fallback }));
        },
      },
      {
        params: [required("key", KEY), required("options", `Struct[{${OPTIONS}}]`)],
        ...WITH_BLOCK,
        run(key: string, options: Mapping) {
          return lookUp(this, key, options);
        },
      },
      {
        params: [required("options", `Struct[{name => ${KEY}, ${OPTIONS}}]`)],
        ...WITH_BLOCK,
        run(options: Mapping) {
          return lookUp(this, options.get("name") as string, options);
        },
      },
    ],
  },
};
