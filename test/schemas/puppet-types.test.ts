import fc from "fast-check";
import { expect, test } from "vitest";
import { fromJson } from "../../src/documents/value.js";
import { kindOf } from "../../src/schemas/kinds.js";
import { TypeSyntaxError } from "../../src/schemas/puppet/syntax.js";
import { parseType, typeMismatches } from "../../src/schemas/puppet/types.js";
import { puppetRows } from "../support/functions.js";

const SETTINGS = { seed: 20261225, numRuns: Number(process.env.RUNS ?? 3000) };

const NAMES = [
  "Any",
  "Array",
  "Hash",
  "Struct",
  "Tuple",
  "Optional",
  "NotUndef",
  "Variant",
  "Enum",
  "Pattern",
  "Integer",
  "Float",
  "String",
  "Boolean",
  "Sensitive",
  "Collection",
  "Iterable",
  "Regexp",
  "constructor",
];
const ATOMS = [
  "0",
  "-1",
  "1.5",
  "0x1F",
  "09",
  "default",
  "true",
  "undef",
  "a",
  "'b'",
  '"\\u{41}"',
  "/^a$/",
  "/(/",
  "{}",
  ...NAMES,
];
const MARKS = ["[", "]", "{", "}", ",", "=>", "'", '"', "/", "\\", " ", "\n", "#"];

const known = puppetRows("types").map(({ type }) => type);
const { nested } = fc.letrec((tie) => ({
  nested: fc.oneof(
    { depthSize: "small" },
    fc.constantFrom(...ATOMS),
    fc
      .tuple(fc.constantFrom(...NAMES), fc.array(tie("nested"), { maxLength: 4 }))
      .map(([name, args]) => `${name}[${args}]`),
    fc.tuple(tie("nested"), tie("nested")).map(([key, type]) => `Struct[{${key} => ${type}}]`),
  ),
}));
const texts = fc.oneof(
  nested,
  fc.string({ unit: "binary" }),
  fc.array(fc.constantFrom(...ATOMS, ...MARKS)).map((parts) => parts.join("")),
  fc
    .tuple(fc.constantFrom(...known), fc.nat(40), fc.constantFrom("", ...MARKS))
    .map(([type, at, mark]) => type.slice(0, at) + mark + type.slice(at + 1)),
);

function attempt(text) {
  try {
    return parseType(text);
  } catch (error) {
    if (!(error instanceof TypeSyntaxError)) throw error;
    expect(error.offset).toBeGreaterThanOrEqual(0);
    expect(error.offset).toBeLessThanOrEqual(text.length);
    return undefined;
  }
}

test("any text gives a type or a positioned error, and a type admits only its kinds", () => {
  let types = 0;
  fc.assert(
    fc.property(texts, fc.jsonValue({ maxDepth: 2 }), (text, json) => {
      const [type, value] = [attempt(text), fromJson(json)];
      if (type === undefined) return;
      types++;
      if (typeMismatches(value, type).length === 0) expect(type.kinds).toContain(kindOf(value));
    }),
    SETTINGS,
  );
  expect(types).toBeGreaterThan(SETTINGS.numRuns / 20);
});

test.each([
  ["Array[Strng]", 6, /Strng is not a type/],
  ["Struct[{a => Integer", 20, /it ends/],
  ["Numeric[0, 10]", 0, /cannot take 2 parameters/],
  ["Pattern[/(/]", 8, /pattern is not valid/],
  ["Array[".repeat(5000), 606, /nested deeper than 100/],
])("%#: the error is at its character", (text, offset, message) => {
  expect(() => parseType(text)).toThrow(expect.objectContaining({ offset, message: expect.stringMatching(message) }));
});
