import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { validationErrors } from "./plugins/validate.js";
import { project, ROOT } from "./support/project.js";

test.each(["staging", "production"])(
  "every example expands offline to valid CloudFormation for %s",
  async (environment) => {
    const made = project();
    const names = readdirSync(join(ROOT, "examples")).filter((name) => name.endsWith(".yaml"));
    const args = [
      "generate",
      ...names.map((name) => `examples/${name}`),
      "-e",
      environment,
      "--offline",
      "-d",
      made.directory,
    ];
    expect((await made.succeed(args, { cwd: ROOT })).stderr).not.toContain("warning");
    expect(names.length).toBeGreaterThanOrEqual(6);
    for (const name of names) {
      const template = parse(made.read(name));
      expect(
        Object.values(template.Resources).filter(({ Type }) => !Type.startsWith("AWS::")),
        name,
      ).toEqual([]);
      expect(validationErrors(template), name).toEqual([]);
    }
  },
);

test("the validator does find errors", () => {
  expect(validationErrors({ Resources: { A: { Type: "AWS::SQS::Queue", Properties: { Nope: 1 } } } })).not.toEqual([]);
});

test("the repository's lock matches its manifest", async () => {
  expect((await project().succeed("lock --check --offline", { cwd: ROOT })).stderr).toContain("up to date");
});

test("the archive packed for API version 1 is unchanged, and still works", async () => {
  const archive = join(ROOT, "cache/sha512-fe3d5b27438b1bdd4ba4cd5464bb0c69.tgz");
  expect(createHash("sha512").update(readFileSync(archive)).digest("hex")).toMatch(/^fe3d5b27438b1bdd4ba4cd5464bb0c69/);
  const made = project({
    "good.yaml": `Resources:
  A: {Type: Example::Log::Group, Properties: {Name: 1.10, Output: true}}
Outputs: {Arn: {Value: !GetAtt A.GroupArn}}`,
    "bad.yaml": "Resources:\n  A: {Type: Example::Log::Group, Properties: {Name: /x}}",
  });
  const LogGroupName = { "Fn::Sub": ["/${AWS::StackName}/${Name}", { Name: "1.10" }] };
  expect(await made.generate(["good.yaml", "--load-plugin", archive])).toEqual({
    Resources: { A: { Type: "AWS::Logs::LogGroup", Properties: { LogGroupName, RetentionInDays: 30 } } },
    Outputs: { Arn: { Value: { "Fn::GetAtt": ["A", "Arn"] } }, AName: { Value: { Ref: "A" } } },
  });
  expect(await made.fail(["generate", "bad.yaml", "--load-plugin", archive])).toMatch(
    /start with a slash(.*\n)+.*src\/index.ts:21:/,
  );
});

test("the example playbook converges, and reloads once", async () => {
  const made = project();
  const args = [
    join(ROOT, "examples/playbook/site.yml"),
    "--extra-vars",
    JSON.stringify({ root: made.path("my shop") }),
  ];
  await made.succeed(["apply", ...args]);
  await made.succeed(["plan", ...args, "--exit-code"]);
  expect(made.read("my shop/config/proxy.conf")).toBe(
    "upstream shop {\n  server 10.0.0.11:8080;\n  server 10.0.0.12:8080;\n}\n",
  );
  expect(made.read("my shop/reloads").trim().split("\n")).toHaveLength(1);
});
