import { expect, test } from "vitest";
import { project } from "../support/project.js";

const MANIFEST = `Name: Shop
Environments:
  production:
    AccountIDs: ["012345678901"]
    Parameters: {A: environment, B: environment, C: environment, Country: NO, Version: 1.10, Empty: }
  staging:
`;

const showing = (metadata) => `Metadata:\n${metadata}\nResources:\n  A: {Type: AWS::SNS::Topic}\n`;

test("flags beat the file, which beats the environment, and -w writes those that are declared", async () => {
  const made = project({
    "kombustion.yaml": MANIFEST,
    "params.json": [
      { ParameterKey: "B", ParameterValue: "file" },
      { ParameterKey: "C", ParameterValue: "file", UsePreviousValue: true },
      { ParameterKey: "A", UsePreviousValue: true },
    ],
    "stacks/web.v2.yml": `Parameters: {A: &text {Type: String}, B: *text, C: *text, Country: *text, Version: *text, Empty: *text}
${showing("  All: [{{ .A }}, {{.B}}, {{- .C -}}, {{ .Country }}, {{ .Version }}, x{{ .Empty }}]")}`,
  });
  await made.succeed(
    "-p C=early generate -e production stacks/web.v2.yml --read-parameters params.json -p C=a=b,c -w -d out --format json",
  );
  expect(JSON.parse(made.read("out/web.v2.json")).Metadata.All).toEqual([
    "environment",
    "file",
    "a=b,c",
    "NO",
    "1.10",
    "x",
  ]);
  expect(JSON.parse(made.read("out/web.v2-params.json")).map(Object.values)).toEqual([
    ["A", "environment"],
    ["B", "file"],
    ["C", "a=b,c"],
    ["Country", "NO"],
    ["Version", "1.10"],
    ["Empty", ""],
  ]);
});

test("a placeholder's value stays text, wherever it stands", async () => {
  const value = "x\"'\\ ${Y} $& {{ .V }}\nEvil: !Ref [a, #";
  const made = project({
    "stack.yaml": showing(`  Plain: {{ .V }}
  Around: {{ .V }}-{{ .N }}
  Quoted: ["{{ .V }}", '{{ .V }}']
  Block: |
    {{ .V }}
  Key{{ .N }}: !GetAtt {{ .Id }}.Arn
  Sub: !Sub "{{ .V }} \${{{ .Id }}}"
  Others: ["{{resolve:ssm:/a/{{ .N }}}}", "{{ .Labels }}", "{{ range .V }}", "{{ V }}"]
  Missing: {{ .Nope }}
  # {{ .V }}`),
  });
  const flags = ["stack.yaml", "-p", `V=${value}`, "-p", "N=007", "-p", "Id=A"];
  expect((await made.generate(flags)).Metadata).toEqual({
    Plain: value,
    Around: `${value}-007`,
    Quoted: [value, value],
    Block: `${value}\n`,
    Key007: { "Fn::GetAtt": ["A", "Arn"] },
    Sub: { "Fn::Sub": `${value.replace("${", "${!")} \${A}` },
    Others: ["{{resolve:ssm:/a/007}}", "{{ .Labels }}", "{{ range .V }}", "{{ V }}"],
    Missing: "{{ .Nope }}",
  });
  expect((await made.succeed(["generate", ...flags])).stderr.match(/\w+ is not a supplied/g)).toEqual([
    "Labels is not a supplied",
    "Nope is not a supplied",
  ]);
});

test("a NoEcho value is never written or shown", async () => {
  const declared = "Parameters:\n  Password: {Type: String, NoEcho: true}\n";
  const made = project({
    "stack.yaml": declared + showing("  A: !Ref Password"),
    "leak.yaml": declared + showing("  A: {{ .Password }}"),
    "cut.json": '[{"ParameterKey": "Password", "ParameterValue": "hunter2',
    "map.json": '{"Password": "hunter2"}',
    "broken.yaml": "Environments:\n  e:\n    Parameters:\n      Password: hunter2: x\n      Other: *hunter2\n",
  });
  const { stderr } = await made.succeed("generate stack.yaml -w -p Password=hunter2 --verbose");
  expect(JSON.parse(made.read("compiled/stack-params.json"))).toEqual([
    { ParameterKey: "Password", UsePreviousValue: true },
  ]);
  const refusals = {
    "leak.yaml -p Password=hunter2": "Use !Ref Password",
    "stack.yaml -p hunter2": "KEY=VALUE",
    "stack.yaml --parm=Password=hunter2": "unknown option",
    "stack.yaml --read-parameters cut.json": "cut.json:1:",
    "stack.yaml --read-parameters map.json": "must be a list",
    "stack.yaml --manifest-file broken.yaml": "broken.yaml:4:",
  };
  expect(stderr).not.toContain("hunter2");
  for (const [args, cause] of Object.entries(refusals)) {
    const said = await made.fail(`generate ${args}`);
    expect(said).toContain(cause);
    expect(said).not.toContain("hunter2");
  }
});

test("an unknown environment is an error, and so is a misspelt parameter, each with a suggestion", async () => {
  const made = project({
    "kombustion.yaml": MANIFEST,
    "stack.yaml": `Parameters: {Size: {Type: String}}\n${showing("  A: 1")}`,
  });
  expect(await made.fail("generate stack.yaml -e prodution")).toContain("Did you mean production?");
  expect(await made.fail("generate stack.yaml -e prod")).toContain("Did you mean production?");
  expect(await made.fail("generate stack.yaml -e staging -p Sise=1")).toContain("Did you mean Size?");
  expect(await project({ "s.yaml": showing("") }).fail("generate s.yaml -e production")).toContain("no manifest");
});

test("a value cannot open a variable of Fn::Sub together with its neighbours", async () => {
  const made = project({
    "s.yaml": showing('  A: [!Sub "${{ .B }}", !Sub "{{ .D }}{X}", !Sub "{{ .D }}{{ .E }}{{ .B }}"]'),
  });
  const { Metadata } = await made.generate("s.yaml -p B={X} -p D=$ -p E=");
  expect(Metadata.A).toEqual(Array(3).fill({ "Fn::Sub": "${!X}" }));
});

test("what looks like a placeholder and is not filled gives a warning, unless it is another program's", async () => {
  const made = project({
    "s.yaml": showing('  A: ["a-{{ .Stage }}", "{{ .Size | upper }}", "{{ range .L }}{{ .Item }}{{ end }}"]'),
  });
  const { stderr } = await made.succeed("generate s.yaml -p Size=1 --stdout");
  expect(stderr.match(/\{\{ \.\w+(?=.* is left as text)/g)).toEqual(["{{ .Stage", "{{ .Size"]);
});

test("UsePreviousValue survives reading and writing", async () => {
  const entries = [{ ParameterKey: "Size", UsePreviousValue: true }];
  const made = project({ "s.yaml": `Parameters: {Size: {Type: String}}\n${showing("")}`, "p.json": entries });
  await made.succeed("generate s.yaml --read-parameters p.json -w");
  expect(JSON.parse(made.read("compiled/s-params.json"))).toEqual(entries);
});
