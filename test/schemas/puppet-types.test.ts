import fc from "fast-check";
import { expect, test } from "vitest";
import { fromJson } from "../../src/documents/value.js";
import { kindOf } from "../../src/schemas/kinds.js";
import { checkConverting } from "../../src/schemas/puppet/convert.js";
import { asJsonSchema } from "../../src/schemas/puppet/json-schema.js";
import { TypeSyntaxError } from "../../src/schemas/puppet/syntax.js";
import { parseType, typeMismatches } from "../../src/schemas/puppet/types.js";
import { puppetRows } from "../support/functions.js";

const SETTINGS = { seed: 20261225, numRuns: Number(process.env.RUNS ?? 2000) };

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
const MARKS = ["[", "]", "{", "}", ",", "=>", "'", '"', "/", "\\", " ", "\n", "#", "# c\n", "/* c */", "(", ")"];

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

test("any text gives a type or a positioned error, and a type reads back and admits only its kinds", () => {
  let types = 0;
  fc.assert(
    fc.property(texts, fc.jsonValue({ maxDepth: 2 }), (text, json) => {
      const [type, value] = [attempt(text), fromJson(json)];
      if (type === undefined) return;
      types++;
      expect(parseType(type.text)).toMatchObject({ text: type.text, kinds: type.kinds });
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
  ["Array[( Strng)]", 8, /Strng is not a type/],
  ["Regexp[/*a/, /*a/]", 7, /never closed/],
  ["Array[".repeat(5000), 606, /nested deeper than 100/],
])("%#: the error is at its character", (text, offset, message) => {
  expect(() => parseType(text)).toThrow(expect.objectContaining({ offset, message: expect.stringMatching(message) }));
});

test.each([
  ["Enum[a, # first\n  b] /* end */", "Enum[a, b]"],
  ["Struct[{\n  a  => String,\n}]", "Struct[{ a  => String, }]"],
  ["Enum['a \n b', '# c']", "Enum['a \n b', '# c']"],
  ["Pattern[/(?x)a # c\nb/]", "Pattern[/(?x)a # c\nb/]"],
])("%j is printed as the same type", (text, printed) => {
  expect(parseType(text).text).toBe(printed);
});

const nest = (opener, inner, closer, depth) => opener.repeat(depth) + inner + closer.repeat(depth);

test("a long gap deep inside a type is kept", () => {
  const text = nest("Array[", `${" ".repeat(90_000)}String`, "]", 90);
  expect(parseType(text).text).toBe(text);
});

test("a large type deep inside Structs has a JSON Schema", () => {
  let schema = asJsonSchema(nest("Struct[{a => ", `Variant[${"Any,".repeat(20_000)}Undef]`, "}]", 45));
  for (let depth = 1; depth < 45; depth++) schema = schema.properties.a;
  expect(schema.required).toEqual([]);
  expect(schema.properties.a.anyOf).toHaveLength(20_001);
});

test("a count fits Iterables of any depth", () => {
  expect(typeMismatches(5, parseType(nest("Iterable[", "Integer[0, 0]", "]", 90)))).toEqual([]);
});

test("a tree of Fn::If gives only its first mismatches", () => {
  const tree = Array.from({ length: 18 }).reduce((branch) => new Map([["Fn::If", ["C", branch, branch]]]), 1);
  const found = typeMismatches([tree], parseType("Array[String]"), { intrinsics: true });
  expect(found).toHaveLength(32);
  expect(found[0].path).toEqual([0, ...Array(18).fill(["Fn::If", 1]).flat()]);
});

test("any number of items is converted, and only the first mismatches are listed", () => {
  const numbers = Array.from({ length: 50_000 }, (_, at) => at);
  const type = parseType("Hash[String, Array[String]]");
  const converted = fromJson({ a: numbers.map(String) });
  expect(checkConverting(fromJson({ a: numbers }), type, {})).toEqual({ value: converted, mismatches: [] });
  const { mismatches } = checkConverting(
    fromJson({ a: [...numbers.slice(0, 100), ...Array(100).fill(null)] }),
    type,
    {},
  );
  expect(mismatches.map(({ path }) => path[1])).toEqual(numbers.slice(100, 120));
});

test("a pattern that runs out of memory names the limit", () => {
  const check = () => typeMismatches("a".repeat(15_000_000), parseType("Pattern[/\\A(a|b)*\\z/]"));
  expect(check).toThrow("past the limit on its memory");
});
