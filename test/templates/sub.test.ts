import fc from "fast-check";
import { expect, test } from "vitest";
import { fromJson, toJson } from "../../src/documents/value.js";
import { rewriteSub } from "../../src/templates/sub.js";
import { QUEUE, withPlugin } from "../support/plugins.js";

const NAMES = ["A", "B", "A.x", "Ax", "Ax2", "ARef", "B.x.y"];

/** A reference gives its name in angle brackets. */
const textOf = (value) => (typeof value === "string" ? value : `<${value.Ref ?? value["Fn::GetAtt"].join(".")}>`);

function evaluate([text, variables], outer) {
  return text.replace(/\$\{(?:!|([^}]*)\})/g, (_, name) =>
    name === undefined ? "${" : textOf(variables[name] ?? outer(name)),
  );
}

test("whatever names meet, each variable keeps its meaning", () => {
  const name = fc.constantFrom(...NAMES);
  const marks = fc.constantFrom("$", "{", "}", "!", "${!");
  const value = fc.oneof(fc.string({ unit: marks, maxLength: 3 }), fc.record({ Ref: name }));
  const text = fc
    .array(
      fc.oneof(
        marks,
        name.map((one) => `\${${one}}`),
      ),
    )
    .map((parts) => parts.join(""));
  const plan = fc.dictionary(name, fc.oneof(fc.record({ value }), fc.record({ variable: name })));
  fc.assert(
    fc.property(fc.tuple(text, fc.dictionary(name, value)), plan, (sub, replacements) => {
      const rewritten = rewriteSub(fromJson(sub), (variable) => {
        const found = replacements[variable];
        return found?.value === undefined ? found : { value: fromJson(found.value) };
      });
      const meant = (variable) =>
        replacements[variable]?.value ?? { Ref: replacements[variable]?.variable ?? variable };
      expect(evaluate(toJson(rewritten), (Ref) => ({ Ref }))).toBe(evaluate(sub, meant));
    }),
    { seed: 3, numRuns: Number(process.env.RUNS ?? 1000) },
  );
});

test("a resource that is renamed is not hidden by a variable of the Sub", async () => {
  const template = `Resources:
  Jobs: {Type: Acme::Queue, LogicalIds: {Jobs: Old}}
Outputs:
  Both: !Sub ["\${Jobs} \${Old}", {Old: text}]`;
  expect((await withPlugin(QUEUE, template).expand()).Outputs.Both).toEqual({
    "Fn::Sub": ["${JobsRef} ${Old}", { Old: "text", JobsRef: { Ref: "Old" } }],
  });
});

test("a scalar becomes a variable once its copies would pass the size of a document", () => {
  const value = "x".repeat(1024 * 1024);
  const [text, variables] = rewriteSub("${A}".repeat(1000), () => ({ value }));
  expect(text === value.repeat(16) + "${ARef}".repeat(984)).toBe(true);
  expect([...variables]).toEqual([["ARef", value]]);
});

test("any number of variables with the same letters get names of their own", () => {
  const marks = (number) => number.toString(2).replaceAll("0", "_").replaceAll("1", "-");
  const text = Array.from({ length: 50_000 }, (_, at) => `\${A.${marks(at)}}`).join("");
  const [, variables] = rewriteSub(text, () => ({ value: fromJson({ Ref: "B" }) }));
  expect([...variables.keys()]).toEqual(Array.from({ length: 50_000 }, (_, at) => (at === 0 ? "A" : `A${at + 1}`)));
});
