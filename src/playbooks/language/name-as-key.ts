import { inheritSpans } from "../../documents/spans.js";
import type { Mapping } from "../../documents/value.js";
import type { BuiltIn } from "../modules/contract.js";

/** The task's keys, with its `name` standing in for the module's `namedBy` key if that is missing. */
export function withNameAsKey(keys: Mapping, written: Mapping, { namedBy }: Partial<BuiltIn> = {}): Mapping {
  const name = written.get("name");
  if (namedBy === undefined || keys.has(namedBy) || typeof name !== "string") return keys;
  return inheritSpans(new Map([[namedBy, name], ...keys]), written, new Map([["name", namedBy]]));
}
