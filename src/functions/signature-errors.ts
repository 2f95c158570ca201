import { failure, type KombustionError } from "../diagnostics/diagnostic.js";
import { child, formatPath, isMapping, type Value } from "../documents/value.js";
import { valueStats } from "../documents/value-stats.js";
import type { Mismatch } from "../schemas/check.js";
import type { SignatureMismatch, SignatureShape } from "../schemas/dispatch.js";
import { isDeferredPlaceholder } from "../schemas/kinds.js";
import { formatSignature } from "../schemas/signature-text.js";

export const WITHHELD = "Its own message is withheld, as it was working with a Sensitive value.";

export const deferHint = (name: string): string =>
  `A Deferred has no value yet. Defer this call too: !Deferred [${name}, …].`;

/** Lists each signature with the reason that it did not fit. */
export function noSignatureFits(
  name: string,
  dispatch: readonly SignatureShape[],
  misfits: readonly SignatureMismatch[],
  args: readonly Value[],
): KombustionError {
  const lines = dispatch.map((signature, at) => `${formatSignature(name, signature)}\n  ${misfits[at]?.reason}`);
  const heading = dispatch.length === 1 ? `The call does not fit ${name}.` : `The call fits no signature of ${name}.`;
  let hint = misfits.map((misfit) => misfit.hint).find(Boolean);
  if (args.some((argument) => valueStats(argument).deferred && !isDeferredPlaceholder(argument)))
    hint = deferHint(name);
  else if (args.some((argument) => valueStats(argument).sensitive) && name.includes("::")) {
    hint = "A plugin gets a Sensitive argument only where its type says so.";
  }
  if (isMapping(args.at(-1)) && child(args.at(-1), "Body") !== undefined)
    hint = "A block needs its tag: !Block {Params: […], Body: …}.";
  return failure("wrong-arguments", [heading, ...lines].join("\n"), { hint });
}

export function wrongReturn(name: string, { path, message }: Mismatch, isSecret: boolean): KombustionError {
  const subject = path.length === 0 ? "it" : isSecret ? "something inside it" : formatPath(path);
  return failure("wrong-return", `${name} returned a value that is not of its return type: ${subject} ${message}.`, {
    hint: "This is for the function's author to fix.",
  });
}
