import { failure } from "../../diagnostics/diagnostic.js";
import { revealed } from "../../documents/secrets.js";
import {
  describeKind,
  isMapping,
  isNumeric,
  numberOf,
  Sensitive,
  scalarText,
  type Value,
} from "../../documents/value.js";
import { type Segment, splitDottedKey } from "../ruby/dotted-key.js";

export function splitKey(key: string): [root: string, ...rest: Segment[]] {
  const [root, ...rest] = splitDottedKey(key) ?? [];
  if (root !== undefined) return [scalarText(root), ...rest];
  throw failure("bad-key", `${key} is not a valid key.`, {
    hint: 'Join its parts with dots, and quote a part that has one: a."b.c".',
  });
}

/** Undefined where a part is missing. */
export function digInto(value: Value | undefined, parts: readonly Segment[], key: string): Value | undefined {
  let found = value;
  let isSecret = false;
  for (const part of parts) {
    isSecret ||= found instanceof Sensitive;
    const whole = found instanceof Sensitive ? found.unwrap() : found;
    if (whole === undefined || whole === null) return undefined;
    found = partOf(whole, part, key);
  }
  return isSecret && found !== undefined ? new Sensitive(revealed(found)) : found;
}

function partOf(value: Value, part: Segment, key: string): Value | undefined {
  if (isMapping(value)) return value.get(scalarText(part));
  if (Array.isArray(value) && isNumeric(part)) return value[numberOf(part)];
  throw failure("bad-key", `${key} asks for ${scalarText(part)} inside ${describeKind(value)}.`, {
    hint: "Only a map has keys, and only a list has numbered items.",
  });
}
