import { describe, expect, test } from "vitest";
import { Report } from "../../src/diagnostics/report.js";
import { SourceText } from "../../src/diagnostics/source-text.js";
import { cloudFormationDialect } from "../../src/documents/cloudformation-dialect.js";
import { setEntry } from "../../src/documents/edit.js";
import { readSource } from "../../src/documents/files.js";
import { readDocument } from "../../src/documents/read.js";
import { fromJson } from "../../src/documents/value.js";
import { FunctionDispatcher } from "../../src/functions/dispatcher.js";
import { Evaluator } from "../../src/functions/expressions.js";
import { ManifestDraft } from "../../src/host/manifest/edit.js";
import { parseManifest } from "../../src/host/manifest/read.js";
import { findManifest } from "../../src/host/project.js";
import { readInventory } from "../../src/playbooks/inventory/read.js";
import { readParameterFile } from "../../src/templates/parameters.js";
import { call } from "../support/functions.js";
import { project } from "../support/project.js";

/** The diagnostics of `work`, whether it reports or throws them. */
async function diagnosticsFrom(work) {
  const report = new Report();
  await report.attempt(() => work(report));
  return report.diagnostics;
}

const diagnosticsOf = (text) =>
  diagnosticsFrom((report) => readDocument(new SourceText("t", text), cloudFormationDialect, report));
const having = (text) => expect.stringContaining(text);

describe("confusable characters", () => {
  test.each([
    ['{"a": “b”}', 1, "curly quotes"],
    ['[{\n“a”: "b"}]', 2, "curly quotes"],
    ['{"a":\u200b1}', 1, "U+200B"],
    ["a:\n  b: 1\n\u3000\u3000c\nd: 1", 3, "U+3000"],
    ["a:\n  - b\n  – c\n", 3, "hyphen"],
    ["a:\n  b: 1\n\tc: 2\n", 3, "Indent with spaces"],
    ["a: 1\n<<<<<<< HEAD\nb: 1\n=======\nb: 2\n>>>>>>> x\n", 2, "Keep the lines"],
    ['{\n<<<<<<< HEAD\n"a": 1,\n=======\n"a": 2,\n>>>>>>> x\n"b": 3}', 2, "Keep the lines"],
  ])("%j is refused at its line, with the cause or the remedy", async (text, line, words) => {
    const [first] = await diagnosticsOf(text);
    expect(first).toMatchObject({ severity: "error", line });
    expect(`${first.message} ${first.hint}`).toContain(words);
  });

  test("one tab gives one error", async () => {
    expect(await diagnosticsOf("- a:\n\tb: 1\n    c: 2\n  d:\n    - e\n")).toMatchObject([{ line: 2 }]);
  });

  test.each([
    ["a: 1\nb: “x”", "curly quotes"],
    ["a: 1\nb: ‘x’", "curly quotes"],
    ["a:\n  – b\n  – c", "long dash"],
    ["a: 1\nb: x\u00a0", "no-break space"],
    ["a: 1\nb\u200b: x", "U+200B"],
    ["a: 1\n\ufeffb: x", "U+FEFF"],
    ['{"a": 1,\n"b\u200b": 2}', "U+200B"],
  ])("%j may be meant, so it is read with a warning", async (text, message) => {
    expect(await diagnosticsOf(text)).toMatchObject([{ severity: "warning", line: 2, message: having(message) }]);
  });

  test.each([
    "a: The “best” queue – ever, 10\u00a0GB",
    'a: "“x”"\nb: \'– c\'\n"d\\u200B": "e\u00a0"',
    "a: |\n  “x”\n  – y\n  <<<<<<< z\n# “note”\u00a0",
    '{"a": "http://x /* y */"}',
  ])("%j is left alone", async (text) => {
    expect(await diagnosticsOf(text)).toEqual([]);
  });

  test("in a parameters file, it is pointed at and not shown", async () => {
    const text = "- {ParameterKey: A, ParameterValue: 0123}\n- {ParameterKey: B, ParameterValue: “hunter2”}";
    const { directory } = project({ "p.yaml": text });
    const found = await diagnosticsFrom((report) => readParameterFile(directory, "p.yaml", report));
    expect(found).toMatchObject([{ severity: "warning", file: "p.yaml", line: 2 }]);
    expect(JSON.stringify(found)).not.toContain("hunter2");
  });
});

describe("names of files", () => {
  test.each([
    ["stacks/app.yaml", "stacks/app.yml"],
    ["stacks/app.yaml", "stacks/app.yaml.txt"],
    ["Stacks\\app.yaml", "stacks/app.yaml"],
  ])("%s is missing, and %s is not read in its place", async (asked, present) => {
    const { directory } = project({ [present]: "a: 1" });
    expect(await diagnosticsFrom(() => readSource(directory, asked))).toMatchObject([
      { code: "cannot-read", message: `Cannot read ${asked}: it does not exist.` },
    ]);
  });
});

describe("the manifest", () => {
  test.each(["kombustion.yml", "Kombustion.yml", "kombustion.yaml.txt"])(
    "no second one is started beside %s",
    async (file) => {
      const { directory } = project({ [file]: "Name: Shop" });
      expect(await diagnosticsFrom(() => new ManifestDraft(directory, "kombustion.yaml", "Name: New\n"))).toMatchObject(
        [{ code: "no-manifest", message: having(file) }],
      );
    },
  );

  test("kombustion.yml is not passed over in silence", async () => {
    const { directory } = project({ "kombustion.yml": "Name: Shop" });
    expect(await diagnosticsFrom((report) => findManifest({ directory, variables: {} }, report))).toMatchObject([
      { severity: "warning", message: "kombustion.yml is not read." },
    ]);
  });

  test("one with only --- and comments is filled in", () => {
    const { directory } = project({ "kombustion.yaml": "---\r\n# soon\r\n" });
    const draft = new ManifestDraft(directory, "kombustion.yaml", "Name: New\n");
    expect(draft.content()).toBe("---\r\n# soon\r\nName: New\r\n");
  });

  test("an edit to JSON keeps its tabs", () => {
    expect(setEntry('{\n\t"Name": "a"\n}\n', ["Region"], "b")).toMatch(/^\{\n\t"Name": "a",\n\t"Region"/);
  });

  test.each([
    ["  ", "Environments:\n  a:\n    Parameters:\n\n      P: “x”\nName: “y”\n", [undefined, "Name: “y”"]],
    ["\t", "Environments:\n\ta:\n\t\tParameters:\n\t\t\tP: hunter2\n", expect.not.arrayContaining([having("hunter2")])],
  ])("indented with %j, it shows no line under Parameters", async (_, text, lines) => {
    const found = await diagnosticsFrom((report) => parseManifest(new SourceText("m", text), report));
    expect(found.map(({ sourceLine }) => sourceLine)).toEqual(lines);
  });
});

describe("an inventory", () => {
  const WEB = { "i/groups/web": "hosts: [web1]" };
  const diagnosticsOfInventory = (files) =>
    diagnosticsFrom((report) => readInventory(["i"], project({ ...WEB, ...files }), report));

  test("what editors and Windows leave in it is passed over", async () => {
    const names = ["Thumbs.db", "desktop.ini", "web:Zone.Identifier", "#web#", "web~", ".DS_Store"];
    expect(await diagnosticsOfInventory(Object.fromEntries(names.map((name) => [`i/groups/${name}`, "[x"])))).toEqual(
      [],
    );
  });

  test.each([
    [{ "i/groups/web.bak": "hosts: [old]" }, "old copy"],
    [{ "i/groups/db.txt": "hosts: [db1]" }, "This group is called db.txt"],
    [{ "i/group_vars/web.yml.txt": "a: 1" }, "not read"],
    [{ "i/host_vars/web1.json": "{}" }, "not read"],
    [{ "i/host_vars/WEB1.yml": "a: 1" }, "the host is spelt web1"],
    [{ "i/group_vars/web": "a: 1", "i/group_vars/web.yml": "b: 1" }, "web.yml replaces it"],
    [{ "i/group_vars/web/main.yml": "a: 1" }, "it is a folder"],
    [{ "i/group_vars/web": "a: “b”" }, "curly quotes"],
    [{ "i/groups/db": "hosts: [db1\u200b]" }, "U+200B"],
  ])("%j is pointed out", async (files, message) => {
    expect(await diagnosticsOfInventory(files)).toMatchObject([{ message: having(message) }]);
  });
});

describe("Hiera data", () => {
  async function diagnosticsOfLookup(paths, files) {
    const made = project({ "hiera.yaml": `version: 5\nhierarchy: [{name: L, paths: [${paths}]}]`, ...files });
    const workspace = { directory: made.directory, variables: {} };
    const frame = new FunctionDispatcher({ workspace, facts: new Map(), plugins: async () => [] }).frame();
    await new Evaluator().evaluate(fromJson(call("lookup", "a", null, null, 0)), frame);
    return frame.journal.takeDiagnostics();
  }

  test.each([
    ["prod.yaml", { "data/prod.yml": "a: 1" }, "data/prod.yml is not read"],
    ["'env\\prod.yaml'", { "data/env/prod.yaml": "a: 1" }, "finds no file"],
    ["prod.yaml", { "data/prod.yaml": "a\u200b: 1" }, "U+200B"],
  ])("the level %s warns of %j", async (paths, files, message) => {
    expect(await diagnosticsOfLookup(paths, files)).toMatchObject([{ severity: "warning", message: having(message) }]);
  });

  test("a level may try both suffixes", async () => {
    expect(await diagnosticsOfLookup("prod.yaml, prod.yml, absent.yaml", { "data/prod.yml": "a: 1" })).toEqual([]);
  });
});

test.each([
  ["generate a", '// exported\n{"Resources":{}}', "JSON has no comments"],
  ["plan a -i localhost", "```yaml\n- name: a\n  groups: [all]\n```\n", "Markdown code fence"],
  ["plan a", "```yaml\nResources: {}\n```\n", "Markdown code fence"],
])("%s names the cause of a file that starts wrongly", async (command, a, cause) => {
  expect(await project({ a }).fail(command)).toContain(cause);
});
