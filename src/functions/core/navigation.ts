import { asIntrinsic } from "../../documents/intrinsics.js";
import {
  Deferred,
  describeKind,
  isContainer,
  isMapping,
  isNumeric,
  mapping,
  numberOf,
  Sensitive,
  type Value,
} from "../../documents/value.js";
import { kindOf } from "../../schemas/kinds.js";
import { CallError } from "../call-error.js";
import type { CallSite } from "../frame.js";
import { splitDottedKey } from "../ruby/dotted-key.js";
import { excerpt, rubyText } from "../ruby/text.js";
import { type CoreFunctions, optional, repeated, required } from "./declare.js";
import { callBlock } from "./iterables.js";
import { markSensitive } from "./types.js";

/** A step that could not be taken. `issue` and the keys of `details` are named as in Puppet's error. */
interface PathError {
  readonly message: string;
  readonly issue: "EXPECTED_COLLECTION" | "EXPECTED_INTEGER_INDEX";
  readonly details: Record<string, Value>;
}

interface WalkResult {
  readonly found: Value;
  readonly pathError?: PathError;
  /** Whether the path entered a Sensitive value, so that any outcome reveals something about the secret. */
  readonly isSecret: boolean;
}

function walk(start: Value, keys: Value[], { frame }: CallSite): WalkResult {
  let found = start;
  let isSecret = false;
  for (const [at, key] of keys.entries()) {
    if (found instanceof Sensitive) [found, isSecret] = [found.unwrap(), true];
    if (found === null || key === null) return { found: null, isSecret };
    if (found instanceof Deferred) {
      throw new CallError("the path leads inside a Deferred value, which has no content yet", {
        hint: "Defer this call too.",
      });
    }
    const [intrinsic] = frame.runtime.context.isForCloudFormation ? (asIntrinsic(found) ?? []) : [];
    if (intrinsic !== undefined && intrinsic !== key) {
      throw new CallError("the path leads inside an intrinsic, which has a value only at deploy time", {
        code: "intrinsic-argument",
        hint: "Use an intrinsic such as !Select on it.",
      });
    }
    if (isMapping(found)) {
      // A key is always text here, even one that was written as a number.
      found = typeof key === "string" || isNumeric(key) ? (found.get(rubyText(key)) ?? null) : null;
    } else if (!Array.isArray(found)) {
      const message = `step ${at + 1} of the path needs a list or a map, not ${isSecret ? "this Sensitive value" : describeKind(found)}`;
      const details = { walked_path: keys.slice(0, at), value_type: isSecret ? "Sensitive" : kindOf(found) };
      return { found: null, isSecret, pathError: { message, issue: "EXPECTED_COLLECTION", details } };
    } else if (isNumeric(key) && kindOf(key) === "Integer") {
      found = found.at(numberOf(key)) ?? null;
    } else {
      const message = `step ${at + 1} of the path is into a list, so it must be a whole number`;
      const details = { walked_path: keys.slice(0, at + 1), index_type: kindOf(key) };
      return { found: null, isSecret, pathError: { message, issue: "EXPECTED_INTEGER_INDEX", details } };
    }
  }
  return { found, isSecret };
}

function dig(this: CallSite, start: Value, ...keys: Value[]): Value {
  const { found, pathError, isSecret } = walk(start, keys, this);
  if (pathError !== undefined) throw new CallError(pathError.message);
  return isSecret ? markSensitive(found) : found;
}

function readPath(path: string): Value[] {
  // The added first segment makes a path that is a single number an index too.
  const keys = splitDottedKey(`start.${path}`)?.slice(1);
  if (keys !== undefined) return keys;
  throw new CallError("the path is not valid", {
    detail: excerpt(path),
    hint: 'Put one dot between keys, and quote a key that has a dot or a quote in it, as in a."b.c".0.',
  });
}

function describePathError({ message, issue, details }: PathError): Value {
  return mapping({ msg: message, kind: "SLICE_ERROR", issue_code: issue, details: mapping(details) });
}

export const NAVIGATION_FUNCTIONS: CoreFunctions = {
  dig: {
    description:
      "Follows keys and indexes into nested maps and lists, and gives null if one is missing. A negative index counts from the end: dig({a: [x, y]}, a, -1) gives y.",
    reads: "outline",
    dispatch: [{ params: [required("value", "Optional[Collection]"), repeated("keys", "Any")], run: dig }],
  },

  get: {
    description:
      "Follows a dotted path, in which a key may be quoted, into nested maps and lists, and gives the default, or null, if nothing or null is there. If a step cannot be taken, an optional block gives the result from a map of msg, kind, issue_code and details: get({a: [x, y]}, a.1) gives y.",
    reads: "outline",
    dispatch: [
      {
        params: [required("value", "Any"), required("path", "String"), optional("default", "Any")],
        block: "optional",
        blockArity: 1,
        *run(start: Value, path: string, fallback: Value = null) {
          if (start === null || path === "") return start ?? fallback;
          const { found, pathError, isSecret } = walk(start, readPath(path), this);
          if (pathError !== undefined && (this.blockArity === undefined || !isContainer(start)))
            throw new CallError(pathError.message);
          const result = pathError === undefined ? (found ?? fallback) : yield* callBlock(describePathError(pathError));
          return isSecret ? markSensitive(result) : result;
        },
      },
    ],
  },
};
