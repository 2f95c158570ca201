import { failure } from "../diagnostics/diagnostic.js";
import { child, isMapping, type Value } from "../documents/value.js";
import { TypeSyntaxError } from "../schemas/puppet/syntax.js";
import { describeSyntaxError, parseType } from "../schemas/puppet/types.js";
import { lookupTypeHint } from "./core/lookup.js";
import type { Frame } from "./frame.js";
import { typesFor } from "./project-types.js";
import { typeScopeOf } from "./type-scope.js";

/** Checks the type in a call of `lookup` or `is_a` without making the call. `args` are as they were written. */
export async function checkTypeArgument(name: string, args: readonly Value[], frame: Frame): Promise<void> {
  const options =
    name === "lookup" ? args.slice(0, 2).find((one) => child(one, "value_type") !== undefined) : undefined;
  const text = options === undefined ? args[1] : child(options, "value_type");
  const isComputed = isMapping(text) ? text.has("Fn::Call") || text.has("Fn::Var") : String(text).includes("{{");
  // Such a type may turn out to be any alias of the project's.
  if (isComputed && frame.caller === undefined) await typesFor("", frame.runtime.context);
  if (isComputed || typeof text !== "string") return;
  const types = await typeScopeOf(text, frame);
  try {
    parseType(text, types);
  } catch (error) {
    if (!(error instanceof TypeSyntaxError)) throw error;
    throw failure("function-error", `${name}: ${text} ${describeSyntaxError(error)}.`, {
      hint: name === "lookup" ? lookupTypeHint(text, error) : error.hint,
    });
  }
}
