import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { createTwoFilesPatch } from "diff";
import { Report } from "../diagnostics/report.js";
import { SourceText } from "../diagnostics/source-text.js";
import { cloudFormationDialect } from "../documents/cloudformation-dialect.js";
import { readSource } from "../documents/files.js";
import { readDocument } from "../documents/read.js";
import { sameValue, type Value } from "../documents/value.js";
import { writeFiles } from "../documents/write-file.js";
import { writeYaml } from "../documents/write-yaml.js";
import { expectedFileFor, listExamples } from "../host/packages/example-files.js";
import { findLocalSource } from "../host/packages/local-source.js";
import { pluginAtPath } from "../host/plugin-at-path.js";
import { withPluginHost } from "../host/plugin-host.js";
import type { Workspace } from "../host/project.js";
import { checkExample } from "../stacks/validation/example.js";
import type { Validator } from "../stacks/validation/validator.js";
import { generateOne } from "../templates/generate-one.js";
import { type ExampleComparison, type ExampleResult, runExample } from "./example-result.js";
import { testHostExamples } from "./host-examples.js";
import { grantedContext } from "./role-checks.js";
import { warnOfStrayRoles } from "./role-contents.js";

export type { ExampleResult };

interface ExampleOptions {
  /** Write what each example gives as its expected output. */
  readonly update?: boolean | undefined;
  /** Other plugins whose types the examples, or the plugin's own output, use. */
  readonly pluginPaths?: readonly string[] | undefined;
  readonly validator: Validator;
}

/**
 * Expands a plugin's examples in the sandbox. Each must give a valid template, and a file its expected output. Then
 * tests its roles and modules.
 */
export function testExamples(
  folder: string,
  options: ExampleOptions,
  workspace: Workspace,
  report: Report,
): Promise<ExampleResult[]> {
  const { directory } = workspace;
  const local = findLocalSource(directory, folder);
  const { root, shownRoot } = local;
  warnOfStrayRoles(local, report);
  return withPluginHost(workspace, async (host) => {
    const requests = [folder, ...(options.pluginPaths ?? [])].map((path) => pluginAtPath(directory, path));
    const plugins = await host.load(requests, report);
    const expand: Expand = async (source, own, { isSnippet }) => {
      const setting = {
        workspace,
        plugins: async () => plugins,
        values: new Map(),
        supplied: new Map(),
        facts: new Map(),
        defaultOutputs: false,
      };
      const generated = await generateOne(source, setting, own);
      own.throwIfFailed();
      own.add(await checkExample(generated, options.validator, isSnippet ? source.text : undefined));
      return generated.template;
    };
    const files = listExamples(root).map((file) => join(shownRoot, file));
    const snippets = plugins[0]?.running.description.examples ?? [];
    const ofTemplates = await Promise.all([
      ...files.map((file) => runExample(file, (own) => checkFile(file, expand, options, directory, own))),
      ...snippets.map((text, at) =>
        runExample(`examples[${at}]`, async (own) => {
          await expand(new SourceText(`examples[${at}]`, text), own, { isSnippet: true });
          return {};
        }),
      ),
    ]);
    return [...ofTemplates, ...(await testHostExamples(local, grantedContext(plugins, workspace)))];
  });
}

/** Throws if the example does not expand. What the validator finds goes into the report. */
type Expand = (source: SourceText, report: Report, kind: { isSnippet: boolean }) => Promise<Value>;

async function checkFile(
  file: string,
  expand: Expand,
  { update }: ExampleOptions,
  directory: string,
  report: Report,
): Promise<ExampleComparison> {
  const actual = await expand(readSource(directory, file), report, { isSnippet: false });
  // Invalid output is not compared, and above all not recorded.
  if (report.failed) return {};
  const expectedFile = expectedFileFor(file);
  const readExpected = (): Value => readDocument(readSource(directory, expectedFile), cloudFormationDialect, report);
  const exists = existsSync(resolve(directory, expectedFile));
  // An update may be the remedy for an expected file that cannot be read.
  const expected = exists ? await (update ? new Report() : report).attempt(readExpected) : undefined;
  if (sameValue(expected, actual)) return {};
  const [before, after] = [expected === undefined ? "" : writeYaml(expected), writeYaml(actual)];
  const diff = createTwoFilesPatch(expectedFile, "actual", before, after).replace(/^=+\n/, "");
  if (update) {
    writeFiles(directory, [[expectedFile, after]]);
    return { status: "updated", diff };
  }
  const message = exists ? `The output differs from ${expectedFile}.` : `There is no ${expectedFile} to compare with.`;
  report.error("example", message, { file, hint: "If the new output is right, run kombustion plugin test --update." });
  return { diff };
}
