import { chmodSync, cpSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { cueProject } from "../support/pipelines.js";
import { ROOT } from "../support/project.js";

const MODULE = { "cue.mod/module.cue": 'module: "example.com/shop"\nlanguage: version: "v0.9.0"\n' };

/** What the real cue makes of some CUE. */
async function exported(made, text, ...flags) {
  made.write({ "../check.cue": text });
  const args = ["export", "check.cue", ...flags];
  const { code, stdout, stderr } = await made.exec(made.env.KOMBUSTION_CUE, args, { cwd: made.base });
  return code === 0 ? JSON.parse(stdout) : stderr;
}

function piping(made, args, input) {
  const running = made.spawn(args, { stdin: "pipe" });
  running.child.stdin.end(input);
  return running;
}

describe("openapi", () => {
  test("expands every reference, and keeps each field's own description", async (context) => {
    const made = cueProject(context, {
      ...MODULE,
      "cue.mod/gen/other.io/meta/meta.cue": "package meta\n#Owner: {labels: #Labels}\n#Labels: [...int]",
      "pkg/api/api.cue": `package api
import "other.io/meta"
// any labels
#Labels: [string]: string
#Base: {id: string}
#Shop: {
	// see: #Labels
	own?: #Labels
	plain?: #Labels
	// who runs it
	owner?: meta.#Owner
	wider?: {#Base, most: 9007199254740993}
	"$ref"?: string
	// outer
	nest?: {inner?: {leaf?: bool}}
	free?: {...}
	pay?: {kind: "card", digits: int} | {kind: "cash"}
}`,
    });
    const { stdout, stderr } = await made.succeed("cue openapi pkg/api");
    expect(stderr).toBe("");
    expect(stdout).toMatch(/^package schemas\n.*\[9007199254740993\]/s);
    const { components, ...head } = await exported(made, stdout);
    expect(head).toMatchObject({ openapi: "3.0.0", info: { title: "XRD schemas", version: "0.1.0" }, paths: {} });
    expect(Object.keys(components.schemas)).toEqual(["Base", "Labels", "Shop"]);
    const labels = { type: "object", additionalProperties: { type: "string" } };
    expect(components.schemas.Shop.properties).toEqual({
      own: { ...labels, description: "see: #Labels" },
      plain: { ...labels, description: "any labels" },
      owner: {
        description: "who runs it",
        type: "object",
        required: ["labels"],
        properties: { labels: { type: "array", items: { type: "integer" } } },
      },
      wider: {
        type: "object",
        required: ["id", "most"],
        properties: { id: { type: "string" }, most: { type: "integer", enum: [expect.any(Number)] } },
      },
      $ref: { type: "string" },
      nest: {
        description: "outer",
        type: "object",
        properties: { inner: { type: "object", properties: { leaf: { type: "boolean" } } } },
      },
      free: { type: "object", "x-kubernetes-preserve-unknown-fields": true },
      pay: {
        type: "object",
        properties: { kind: { type: "string" }, digits: { type: "integer" } },
        oneOf: [
          { required: ["kind", "digits"], properties: { kind: { enum: ["card"] }, digits: {} } },
          { required: ["kind"], properties: { kind: { enum: ["cash"] } } },
        ],
      },
    });
  });

  test("writes a file with its folders and no package line, from outside any module", async (context) => {
    const made = cueProject(context, { "api/a.cue": "package api\n#A: string" });
    const args = ["cue", "openapi", made.path("api"), "--pkg", "", "--out-file", "a/b/out.cue"];
    expect((await made.succeed(args)).stdout).toBe("");
    expect(made.read("a/b/out.cue")).toMatch(/^openapi: "3.0.0"\n/);
  });

  test("explains a recursive definition, a fault in a file, and a wrong folder or package", async (context) => {
    const made = cueProject(context, {
      "shop/cue.mod/module.cue": MODULE["cue.mod/module.cue"],
      "shop/tree/a.cue": "package tree\n#Tree: {branch?: #Branch}\n#Branch: {trees: [...#Tree]}",
      "shop/bad/a.cue": "package bad\n#A: {b: #Missing}",
    });
    expect(await made.fail("cue openapi shop/tree")).toMatch(/#Branch -> #Tree -> #Branch.*\n.*cannot be recursive/);
    expect(await made.fail("cue openapi shop/bad")).toMatch(/"#Missing" not found:\n.* shop\/bad\/a.cue:2:9/);
    expect(await made.fail("cue openapi nowhere")).toContain("Cannot read nowhere: it does not exist");
    expect(await made.fail("cue openapi shop")).toContain("no .cue file in shop");
    expect(await made.fail("cue openapi shop/tree --pkg my-schemas")).toContain("cannot be the name of a CUE package");
  });
});

describe("extract-schema", () => {
  const version = (name, size) => ({ name, schema: { openAPIV3Schema: { type: "object", properties: { size } } } });
  const xrd = (...versions) => ({ spec: { names: { kind: "XShop" }, versions } });

  test("gives one valid file for several versions", async (context) => {
    const made = cueProject(context, {
      "xrd.json": xrd(
        version("v1alpha1", { type: "string", maxLength: 3 }),
        version("v1", { type: "array", uniqueItems: true, items: { type: "string", minLength: 1 } }),
        { name: "v2" },
      ),
    });
    const { stderr } = await made.succeed("cue extract-schema --file xrd.json --pkg api --out-file api/types.cue");
    expect(stderr).toContain("v2 has no schema");
    const types = made.read("api/types.cue");
    expect(types).toMatch(/^package api\n/);
    const good = 'a: [#XShopV1alpha1 & {size: "big"}, #XShopV1 & {size: ["big"]}]';
    expect(await exported(made, types + good, "-e", "a")).toEqual([{ size: "big" }, { size: ["big"] }]);
    expect(await exported(made, `${types}a: #XShopV1alpha1 & {size: "huge"}`)).toContain("MaxRunes");
  });

  test("shows a fault at its field", async (context) => {
    const versions = [version("v1", { type: "string", description: "é\né" }), version("v2", { type: "int" })];
    const made = cueProject(context, { "xrd.yaml": stringify(xrd(...versions)) });
    expect(await made.fail("cue extract-schema --file xrd.yaml")).toMatch(
      /XShopV2\.properties\.size\.type: unknown type "int".*xrd\.yaml:\d+.*type: int\n.*Did you mean integer\?/s,
    );
  });

  test("reads stdin, and says when there are no versions", async (context) => {
    const made = cueProject(context);
    const { stdout } = await piping(
      made,
      "cue extract-schema",
      JSON.stringify(xrd(version("v1", { type: "integer" }))),
    );
    expect(stdout).toMatch(/#XShopV1: \{\n\tsize\?: int/);
    expect(stdout).not.toMatch(/package|info/);
    expect(await piping(made, "cue extract-schema", "kind: ConfigMap")).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining("no versions under spec.versions"),
    });
  });
});

describe("package-script", () => {
  const LIBRARY = { "lib/lib.cue": 'package lib\nbase: region: "eu"' };

  test("inlines imports, in a module with no language version, and leaves the request open", async (context) => {
    const made = cueProject(context, {
      ...LIBRARY,
      "cue.mod/module.cue": 'module: "example.com/shop"',
      "cue.mod/pkg/other.io/sizes/sizes.cue": "package sizes\nsmall: 2",
      "pkg/app/app.cue": `package app
import ("strings", "example.com/shop/lib", "other.io/sizes")
#request: {...}
response: context: {name: strings.ToUpper(#request.context.name), base: lib.base, size: sizes.small}`,
    });
    const { stdout: script } = await made.succeed("cue package-script pkg/app -o raw --out-file -");
    expect(await exported(made, `${script}#request: context: name: "a"`, "-e", "response.context")).toEqual({
      name: "A",
      base: { region: "eu" },
      size: 2,
    });
    expect(made.read("cue.mod/module.cue")).not.toContain("language");
    const { stdout } = await made.succeed("cue package-script .", { cwd: made.path("pkg/app") });
    expect(stdout).toMatch(/^\/\/ .*DO NOT EDIT.*\n_script: "/);
    await made.succeed("cue package-script --pkg scripts --var my-app --out-file ./out/app.cue ./pkg/app");
    expect(made.read("out/app.cue")).toMatch(/^package scripts\n/);
    expect(await exported(made, made.read("out/app.cue"))).toEqual({ "my-app": script });
  });

  test("says to declare the request", async (context) => {
    const made = cueProject(context, { "app/a.cue": "package app\nresponse: context: #request.context" });
    expect(await made.fail("cue package-script app")).toContain("Add the line #request: {...}");
  });

  test("refuses a script that does not compile, and the remedy works (cue-lang/cue#2648)", async (context) => {
    const uses = (key) => `if #request.context.on {response: context: ${key}: _name}`;
    const made = cueProject(context, {
      "app/a.cue": `package app\n#request: {...}\n_name: "a"\n${uses("a")}`,
      "app/b.cue": `package app\n${uses("b")}`,
      "out.cue": "earlier",
    });
    expect(await made.fail("cue package-script app --out-file out.cue")).toMatch(
      /does not compile: .*reference "_name" not found.*b: _name.*hint: .*no if or for at its top level/s,
    );
    expect(made.read("out.cue")).toBe("earlier");
    // The request stays hidden from b.cue, which does no harm: a step declares it again.
    made.write({ "app/a.cue": `package app\n#request: {...}\n${uses("a")}`, "app/c.cue": 'package app\n_name: "a"' });
    await made.succeed("cue package-script app");
  });

  test("refuses a script with an import left in, and the remedy works (cue-lang/cue#3484)", async (context) => {
    const start = 'package app\nimport ("strings", "example.com/shop/lib")\n';
    const end = "\nresponse: context: region: strings.ToUpper(found.region)";
    const made = cueProject(context, { ...MODULE, ...LIBRARY, "app/a.cue": `${start}let found = lib.base${end}` });
    expect(await made.fail("cue package-script app --out-file out/a.cue")).toMatch(
      /still imports example.com\/shop\/lib, and .*\n.*hint: .*a field at the top/,
    );
    expect(made.has("out")).toBe(false);
    made.write({ "app/a.cue": `${start}#Base: lib.base\nlet found = #Base${end}` });
    await made.succeed("cue package-script app");
  });
});

describe("cue-test", () => {
  const APP = {
    ...MODULE,
    "app/app.cue":
      "package app\n#request: {...}\nresponse: desired: resources: a: resource: {n: #request.context.n, b: 1}",
  };
  const testFile = (tag, request, expected) =>
    `@if(${tag})\npackage tests\n#request: ${request}\nresponse: ${expected}`;
  const counting = (tag, given, wanted) =>
    testFile(tag, `context: n: ${given}`, `desired: resources: a: {ready: 0, resource: {b: 1.0, n: ${wanted}}}`);

  test("runs every test, in order, and compares canonical forms", async (context) => {
    const made = cueProject(context, {
      ...APP,
      "app/tests/same.test.cue": counting("same", "1.0", "1"),
      "app/tests/differs.cue": counting("differs", 1, 2),
      "app/tests/broken.cue": testFile("broken", "{}", "{}"),
      "app/tests/misspelt.cue": testFile("misspelt", "{}", "desird: {}"),
      "app/tests/untagged.cue": "package tests",
    });
    const said = await made.fail("cue cue-test app");
    expect(said.match(/^(running|PASS|FAIL).*/gm)).toEqual([
      "running test tags: broken, differs, misspelt, same, untagged",
      expect.stringMatching(/^FAIL broken: CUE script, line \d+: .*context/),
      "FAIL differs: expected did not match actual",
      expect.stringMatching(/^FAIL misspelt: The expected response .* desird is not a field/),
      "PASS same",
      expect.stringMatching(/^FAIL untagged: /),
    ]);
    expect(said).toMatch(/--- expected\n\+\+\+ actual\n@@ -3,4 \+3,4 @@\n( .*\n){3}- +"?n"?: 2\n\+ +"?n"?: 1\nFAIL/);
    expect(said).toContain("must start with @if(untagged)");
    expect(said).toContain("4 of 5 tests had errors");
  });

  test("explains a tag that is misspelt, or that cue cannot read", async (context) => {
    const made = cueProject(context, {
      ...APP,
      "app/tests/new.cue": counting("new || (a && !b)", 1, 1),
      "app/tests/my-case.cue": `// Dashed.\n${counting("my-case", 1, 1)}`,
    });
    const remedy = "Name the file my_case.cue, and start it with @if(my_case).";
    const said = await made.fail("cue cue-test app --tag new");
    expect([said.includes("app/tests/my-case.cue:2:5"), said.includes(remedy)]).toEqual([true, true]);
    made.write({ "app/tests/my-case.cue": counting("my_case", 1, 1) });
    const later = await made.fail("cue cue-test app --tag my-case,new,nwe");
    for (const part of [remedy, "PASS new", "Did you mean new?"]) expect(later).toContain(part);
  });

  test("takes tags, a test folder and another diff program", async (context) => {
    const made = cueProject(context, {
      ...APP,
      "cases/a.cue": counting("a", 1, 1),
      "cases/b.cue": counting("b", 2, 2),
      "cases/c.cue": counting("c", 3, 4),
      "differ.sh": '#!/bin/sh\necho "$# $1 $(basename "$2") $(basename "$3")"; tail -n 1 "$3"; exit 1\n',
    });
    chmodSync(made.path("differ.sh"), 0o755);
    expect(await made.succeed("cue cue-test --test-dir cases --tag b,a --tag a ./app")).toMatchObject({
      stdout: "",
      stderr: 'running test tags: a, b\n> run test "a"\nPASS a\n> run test "b"\nPASS b\n',
    });
    const diffing = (FUNCTION_CUE_DIFF) =>
      made.fail("cue cue-test app --test-dir cases --tag c", { env: { FUNCTION_CUE_DIFF } });
    expect(await diffing("./differ.sh --a=1 not/plain")).toMatch(/\n3 --a=1 expected.yaml actual.yaml\n.*: 3\nFAIL c/);
    expect(await diffing("./absent")).toMatch(/Cannot run \.\/absent.*--- expected/s);
    expect(await made.fail("cue cue-test app --test-dir cue.mod/..")).toContain("There are no tests");
  });

  test("runs a legacy script, with debug output that has no noise or secret", async (context) => {
    const made = cueProject(context, {
      "app/app.cue":
        "package app\n_request: {...}\nresources: a: connectionDetails: _request.observed.composite.connectionDetails",
      "app/tests/old.cue": `@if(old)
package tests
_request: observed: composite: {resource: metadata: {name: "shop", uid: "noise"}, connectionDetails: key: 'open-sesame'}
resources: a: connectionDetails: key: 'open-sesame'`,
    });
    const { stderr } = await made.succeed("cue cue-test app --request _request --response . --legacy-response --debug");
    expect(stderr).toMatch(/\[request:begin\].*"shop".*\[response:begin\].*PHJlZGFjdGVkPg==.*PASS old/s);
    expect(stderr).not.toMatch(/noise|open-sesame|b3Blbi1zZXNhbWU/);
  });
});

test("version names both programs", async (context) => {
  expect((await cueProject(context).succeed("cue version")).stdout).toMatch(/^kombustion \d.*\ncue v\d.*\n$/);
});

describe("the example", () => {
  function example(context) {
    const made = cueProject(context);
    cpSync(join(ROOT, "examples/crossplane"), made.directory, { recursive: true });
    return made;
  }

  test("passes each stage, and so does the script in its Composition", async (context) => {
    const made = example(context);
    const { stderr } = await made.succeed("cue cue-test ./website");
    expect(stderr.match(/^PASS/gm)).toHaveLength(5);
    const { script } = parse(made.read("composition.yaml")).spec.pipeline[0].input;
    made.write({ "shipped/script.cue": script });
    await made.succeed("cue cue-test shipped --test-dir website/tests");
    expect(script, "Package the script again.").toBe((await made.succeed("cue package-script website -o raw")).stdout);
  });

  test("renders the policy only once the bucket is ready", async (context) => {
    const made = example(context);
    const kinds = async (flags) =>
      JSON.parse((await made.succeed(`render xr.yaml composition.yaml ${flags}`)).stdout).resources.map(
        ({ kind }) => kind,
      );
    expect(await kinds("--json")).toEqual(["Bucket"]);
    expect(await kinds("--json --observed observed.yaml")).toEqual(["Bucket", "Policy"]);
  });
});
