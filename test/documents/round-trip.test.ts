import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { Report } from "../../src/diagnostics/report.js";
import { SourceText } from "../../src/diagnostics/source-text.js";
import { cloudFormationDialect } from "../../src/documents/cloudformation-dialect.js";
import { parseJsonNumber } from "../../src/documents/numbers.js";
import { readDocument } from "../../src/documents/read.js";
import { toJson } from "../../src/documents/value.js";
import { writeJson } from "../../src/documents/write-json.js";
import { writeYaml } from "../../src/documents/write-yaml.js";

const read = (text) => readDocument(new SourceText("t", text), cloudFormationDialect, new Report());

const PIECES = [
  "y",
  "N",
  "on",
  "No",
  "null",
  "~",
  "true",
  "0",
  "08",
  "1",
  "e3",
  "E+5",
  "x1F",
  "o7",
  ".",
  "_",
  "inf",
  "NaN",
  "2012-10-17",
  ":",
  ": ",
  " #",
  "#",
  "-",
  "- ",
  "---",
  "...",
  "?",
  "<<",
  "=",
  "!",
  "&",
  "*",
  "|",
  ">",
  "%",
  "@",
  "{{",
  "}}",
  "{{ .A }}",
  "${A}",
  "[",
  "]",
  "{",
  "}",
  ",",
  "'",
  '"',
  "\\",
  " ",
  "  ",
  "\t",
  "\n",
  "\n\n",
  "\r",
  "\0",
  "\x7f",
  "\x85",
  "\xa0",
  "\u2028",
  "\ufeff",
  "\ue000\ue001",
  "\ud800",
  "雪",
  "🔥",
  "__proto__",
  "word",
];
const text = fc.oneof(
  { weight: 8, arbitrary: fc.array(fc.constantFrom(...PIECES), { maxLength: 6 }).map((parts) => parts.join("")) },
  { weight: 2, arbitrary: fc.string({ unit: "binary" }) },
  fc.string({ minLength: 995, maxLength: 1030 }),
);
const number = fc.stringMatching(/^-?(0|[1-9]\d{0,22})(\.\d{1,4})?([eE][-+]?\d{1,2})?$/).map(parseJsonNumber);
const mapOf = (item) => fc.array(fc.tuple(text, item), { maxLength: 4 }).map((entries) => new Map(entries));
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(text, text, text, number, fc.boolean(), fc.constant(null)),
    fc.array(tie("value"), { maxLength: 4 }),
    mapOf(tie("value")),
  ),
}));
const document = mapOf(value);
const settings = { seed: 20260101, numRuns: Number(process.env.RUNS ?? 1500) };

test("any value survives being written and read back, with its key order and number spelling", () => {
  fc.assert(
    fc.property(document, (original) => {
      expect(writeJson(read(writeYaml(original)))).toBe(writeJson(original));
      expect(writeJson(read(writeJson(original)))).toBe(writeJson(original));
    }),
    settings,
  );
});

test("other readers of JSON, YAML 1.1 and YAML 1.2 see the same value", () => {
  // The yaml package takes even a quoted << for a merge key under 1.1.
  const comparable = document.filter((original) => !writeJson(original).includes('"<<":'));
  fc.assert(
    fc.property(comparable, (original) => {
      const expected = JSON.stringify(toJson(original));
      expect(JSON.stringify(JSON.parse(writeJson(original)))).toBe(expected);
      for (const version of ["1.1", "1.2"]) {
        const customTags = [{ tag: "tag:yaml.org,2002:float", resolve: Number }];
        expect(JSON.stringify(parse(writeYaml(original), { version, customTags }))).toBe(expected);
      }
    }),
    settings,
  );
});

test("a repeated object is written out, never as an alias", () => {
  expect(writeYaml(read("a: &x {b: 1}\nc: *x"))).toBe("a:\n  b: 1\nc:\n  b: 1\n");
});

test("text that any reader would take for something else is quoted, as a key too", () => {
  for (const word of ["y", "N", "ON", "081234567890", "012345670123", "1e3", "1:30", "2012-10-17", "<<", "="]) {
    expect(writeYaml(new Map([[word, word]]))).toBe(`"${word}": "${word}"\n`);
  }
});
