import { isNumeric, numberOf } from "../../documents/value.js";
import { isFloat, kindOf, type ValueKind } from "../kinds.js";
import {
  checkArity,
  readPattern,
  readRange,
  readSize,
  type TypeBuilder,
  unexpectedTerm,
  within,
} from "./parameters.js";
import { firstMatch } from "./ruby-pattern.js";

const ofKinds =
  (...kinds: ValueKind[]): TypeBuilder =>
  (term) => {
    checkArity(term, [], term.name === "Numeric" ? "Variant[Integer[…], Float[…]] for a range" : `${term.name} alone`);
    return { kinds, test: (value) => kinds.includes(kindOf(value)) };
  };

const foldAscii = (text: string): string => text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());

export const SCALAR_TYPES: Record<string, TypeBuilder> = {
  Undef: ofKinds("Undef"),
  Numeric: ofKinds("Integer", "Float"),
  Scalar: ofKinds("Boolean", "Integer", "Float", "String"),
  ScalarData: ofKinds("Boolean", "Integer", "Float", "String"),

  Boolean(term) {
    checkArity(term, [1], "Boolean[true] or Boolean[false]");
    const [only] = term.args;
    if (only !== undefined && only.form !== "boolean") throw unexpectedTerm(only, "true or false");
    return { kinds: ["Boolean"], test: (value) => typeof value === "boolean" && value === (only?.value ?? value) };
  },

  Integer(term) {
    checkArity(term, [1, 2], "Integer[minimum, maximum]");
    const range = readRange(term.args);
    return {
      kinds: ["Integer"],
      test: (value) => isNumeric(value) && kindOf(value) === "Integer" && within(numberOf(value), range),
    };
  },

  Float(term) {
    checkArity(term, [1, 2], "Float[minimum, maximum]");
    const range = readRange(term.args, true);
    return { kinds: ["Float"], test: (value) => isNumeric(value) && isFloat(value) && within(numberOf(value), range) };
  },

  String(term) {
    checkArity(term, [1, 2], "String[shortest, longest], or Enum[…] for given words");
    const size = readSize(term.args);
    const isSized = term.args.length > 0;
    return {
      kinds: ["String"],
      test: (value) => typeof value === "string" && (!isSized || within([...value].length, size)),
    };
  },

  Enum({ args }) {
    const last = args.at(-1);
    const hasFlag = last?.form === "boolean" && args.length > 1;
    const fold = hasFlag && last.value ? foldAscii : (text: string): string => text;
    const words = new Set(
      (hasFlag ? args.slice(0, -1) : args).map((term) => {
        if (term.form !== "string") throw unexpectedTerm(term, "a word or quoted text");
        return fold(term.value);
      }),
    );
    return {
      kinds: words.size > 0 ? ["String"] : [],
      test: (value) => typeof value === "string" && words.has(fold(value)),
    };
  },

  Pattern({ args }) {
    const patterns = args.flatMap(readPattern);
    const matches = (text: string): boolean =>
      patterns.length === 0 || patterns.some((one) => firstMatch(one, text) !== null);
    return { kinds: ["String"], test: (value) => typeof value === "string" && matches(value) };
  },
};
