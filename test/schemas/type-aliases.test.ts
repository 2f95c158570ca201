import { describe, expect, test } from "vitest";
import { fromJson } from "../../src/documents/value.js";
import { stdlib, TypeScope } from "../../src/schemas/puppet/aliases.js";
import { checkConverting } from "../../src/schemas/puppet/convert.js";
import { asJsonSchema } from "../../src/schemas/puppet/json-schema.js";
import { parseType, typeMismatches } from "../../src/schemas/puppet/types.js";
import { puppetRows } from "../support/functions.js";

const scopeOf = (types) => new TypeScope(Object.entries(types).map(([name, type]) => ({ name, type })));
const mismatches = (value, type, types = {}) => typeMismatches(fromJson(value), parseType(type, scopeOf(types)));
const fits = (value, type, types) => mismatches(value, type, types).length === 0;

describe("stdlib's aliases", () => {
  const rows = puppetRows("stdlib-types");

  test("give Puppet's answers, except where the manual says otherwise", () => {
    const differences = {};
    for (const { type, value, matches } of rows) {
      if (fits(value, type) === matches) continue;
      const key = `${type.slice("Stdlib::".length)} ${matches ? "refuses" : "accepts"}`;
      differences[key] = [...(differences[key] ?? []), value.length > 60 ? `${value.length} characters` : value];
    }
    expect(differences).toMatchInlineSnapshot(`
      {
        "Base32 refuses": [
          "M",
          "ME=",
        ],
        "Base64 refuses": [
          "Y",
          "YQ=",
          "YWJj=",
        ],
        "Datasize refuses": [
          "x
      1G",
        ],
        "Email refuses": [
          "a..b@example.com",
          ".a@example.com",
        ],
        "Filemode refuses": [
          "=77777",
        ],
        "Fqdn refuses": [
          "68 characters",
          "254 characters",
          "192.0.2.1",
          "999.999.999.999",
        ],
        "HTTPSUrl refuses": [
          "https://",
          "https:///a",
          "https://exa mple.com",
        ],
        "HTTPUrl refuses": [
          "http://",
          "https://",
          "https:///a",
          "https://exa mple.com",
        ],
        "Host refuses": [
          "68 characters",
          "254 characters",
          "999.999.999.999",
          "192.0.2.0/24",
        ],
        "IP::Address::V6::CIDR accepts": [
          "::ffff:192.0.2.1/96",
        ],
        "IP::Address::V6::CIDR refuses": [
          "fe80::1%eth0/64",
        ],
        "MAC refuses": [
          "00:1a-2b:3c:4d:5e",
        ],
        "ObjectStore refuses": [
          "s3://",
          "gs://",
        ],
        "ObjectStore::GSUri refuses": [
          "gs://",
        ],
        "ObjectStore::S3Uri refuses": [
          "s3://",
        ],
      }
    `);
  });

  test("are each recorded with a value that fits and one that does not", () => {
    const isRecorded = (name) =>
      new Set(rows.filter(({ type }) => type === name).map(({ matches }) => matches)).size === 2;
    const names = stdlib().aliases.map(({ type }) => type.text);
    expect([stdlib().faults, names.filter((name) => !isRecorded(name))]).toEqual([[], ["Stdlib::IP::Address::CIDR"]]);
    expect(["192.0.2.0/24", "::/0", "192.0.2.0"].map((one) => fits(one, "Stdlib::IP::Address::CIDR"))).toEqual([
      true,
      true,
      false,
    ]);
  });

  test("refuse long text without running into a limit", () => {
    for (const start of ["", "/", "a@", "http://", "//", "u=", "puppet://"])
      for (const { type } of stdlib().aliases) expect(fits(`${start}${"a1".repeat(100_000)}\n`, type.text)).toBe(false);
  });
});

// Puppet 7.23 gives these answers too.
test.each([
  [{ "A::A": "Variant[A::A, Integer]" }, 1, true],
  [{ "A::A": "Variant[A::A, Integer]" }, "a", false],
  [{ "A::A": "Optional[A::A]" }, null, true],
  [{ "A::A": "Optional[A::A]" }, 1, false],
  [{ "A::A": "Array[A::A]" }, [[]], true],
  [{ "A::A": "Variant[A::B, Integer]", "A::B": "Variant[A::A, String]" }, "a", true],
])("%j and %j", (types, value, expected) => expect(fits(value, "A::A", types)).toBe(expected));

test("a recursive Struct knows that its optional key may be absent", () => {
  const types = { "A::Next": "Optional[A::Node]", "A::Node": "Struct[{port => Stdlib::Port, next => A::Next}]" };
  expect(fits({ port: 1, next: { port: 2 } }, "A::Node", types)).toBe(true);
  expect(mismatches({ port: 1, next: { port: 70_000 } }, "A::Node", types)).toMatchObject([
    {
      path: ["next", "port"],
      message: "must be Stdlib::Port, and this Integer is not",
      hint: "Stdlib::Port is Integer[0, 65535].",
    },
  ]);
});

test("a Variant of recursive types checks a deep value once", () => {
  const types = {
    "A::T": "Variant[Struct[{is => Enum[a], in => Optional[A::T]}], Struct[{is => Enum[b], in => Optional[A::T]}]]",
  };
  const nested = (last) => Array.from({ length: 80 }).reduce((inner) => ({ is: "b", in: inner }), { is: last });
  expect([fits(nested("a"), "A::T", types), fits(nested("c"), "A::T", types)]).toEqual([true, false]);
});

const chain = (count, link) =>
  Object.fromEntries(
    Array.from({ length: count + 1 }, (_, at) => [`A::T${at}`, at === count ? "Integer" : link(`A::T${at + 1}`)]),
  );

test.each([
  [{ "A::A": "A::A" }, "A::A only refers to itself"],
  [{ "A::A": "NotUndef[A::B]", "A::B": "Variant[A::A]" }, "A::A only refers to itself"],
  [{ "A::Port": "Integer", "A::B": "Array[A::Prot]" }, "A::Prot is not a type Did you mean A::Port?"],
  [{ "A::A": "Fqdn" }, "Did you mean Stdlib::Fqdn?"],
  [{ "A::A": "Stdlib::Port[1]" }, "takes no parameters"],
  [{ String: "Integer" }, "String is built in"],
  [{ "Stdlib::PORT": "Integer" }, "is built in"],
  [{ Port: "Integer" }, "cannot name a type"],
  [{ "A::Ab": "Integer", "A::AB": "Integer" }, "declared twice"],
  [chain(60, (next) => `Variant[${next}, ${next}]`), "has more than 1000000 parts"],
  [chain(60, (next) => `Tuple[${next}, ${next}]`), "has more than 1000000 parts"],
  [chain(20_000, (next) => next), "nested deeper than 300"],
])("%#: a declaration is refused", (types, expected) => {
  const [{ declaration, problem, hint }] = scopeOf(types).faults;
  expect(`${declaration.name} ${problem} ${hint}`).toContain(expected);
});

test("a message names the alias, and not a long pattern", () => {
  const pattern = `Pattern[/\\A(${"abc|".repeat(100)}d)\\z/]`;
  const types = { "A::Name": pattern, "A::Map": `Struct[{a => ${pattern}, b => ${pattern}}]` };
  expect(mismatches(["x"], "Array[A::Name]", types)).toEqual([
    { severity: "error", kind: "value", path: [0], message: "must be A::Name, and this String is not" },
  ]);
  expect(mismatches({ a: "x" }, "A::Map", types)).toMatchObject([
    { message: "must be Pattern[…], and this String is not", hint: "This is part of A::Map." },
    { hint: "Add b, of the type Pattern[…]." },
  ]);
});

test("a pattern behind an alias has the time limit", () => {
  expect(() => fits(`${"a".repeat(50)}!`, "A::A", { "A::A": "Pattern[/\\A(a+)+\\z/]" })).toThrow("time limit");
});

test("untyped text is converted through an alias", () => {
  const type = parseType("Struct[{port => Stdlib::Port, mode => Stdlib::Filemode}]");
  const checked = checkConverting(fromJson({ port: "80", mode: 644 }), type, { isUntypedText: () => true });
  expect(checked).toEqual({ value: fromJson({ port: 80, mode: "644" }), mismatches: [] });
});

test("an editor's schema has aliases written out, and stays small", () => {
  const scope = scopeOf({
    "A::Tree": "Array[Variant[Stdlib::Fqdn, A::Tree]]",
    ...chain(17, (next) => `Variant[${next}, ${next}]`),
  });
  expect(asJsonSchema("A::Tree", scope)).toEqual({ type: "array", items: { anyOf: [{ type: "string" }, true] } });
  expect(JSON.stringify(asJsonSchema("A::T0", scope)).length).toBeLessThan(100_000);
});
