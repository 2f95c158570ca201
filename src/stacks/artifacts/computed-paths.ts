import { asIntrinsic } from "../../documents/intrinsics.js";
import type { Value } from "../../documents/value.js";
import type { StaticText } from "../../templates/static-text.js";
import { readSub } from "../../templates/sub.js";
import { constantText } from "./local-paths.js";
import { isLocalPath } from "./locations.js";

const ADDRESSES = ["s3://", "https://", "http://", "arn:", "{{resolve:"];

/** Whether an intrinsic gives a local path whatever is filled in, as `!Sub code/${Name}` does. */
export function isAlwaysLocal(value: Value): boolean {
  return constantPrefixes(value).some(
    (start) => isLocalPath(start) && !ADDRESSES.some((address) => address.startsWith(start.toLowerCase())),
  );
}

/** The local paths that an intrinsic gives with the known parameter values. Other values may give an address. */
export function likelyLocalPaths(value: Value, text: StaticText): string[] {
  // A symbol at the start stands for a value that is not known.
  return text.texts(value).filter((one) => /^[^\0]/.test(one) && isLocalPath(one));
}

/** The constant text that a value starts with, for each branch that it may take. */
export function constantPrefixes(value: Value | undefined): string[] {
  const constant = constantText(value);
  if (constant !== undefined) return [constant];
  const [name, argument = null] = asIntrinsic(value) ?? [];
  const [first, second, third] = Array.isArray(argument) ? argument : [];
  if (name === "Fn::If") return [second, third].flatMap(constantPrefixes);
  if (name === "Fn::Sub") {
    const { text = "", variables } = readSub(argument) ?? {};
    const [, leading] = /^\$\{([^}]*)\}/.exec(text) ?? [];
    return leading === undefined ? text.split("${", 1) : constantPrefixes(variables?.get(leading));
  }
  if (!Array.isArray(second)) return [];
  if (name === "Fn::Select") return (typeof first === "number" ? [second[first]] : second).flatMap(constantPrefixes);
  if (name !== "Fn::Join") return [];
  const fixed = second.findIndex((item) => constantText(item) === undefined);
  return fixed <= 0
    ? constantPrefixes(second[0])
    : [[...second.slice(0, fixed).map(constantText), ""].join(String(first))];
}
