import { join } from "node:path";
import { failure } from "../../diagnostics/diagnostic.js";
import { Report } from "../../diagnostics/report.js";
import { Cue } from "../../pipelines/cue/program.js";
import { CuePackage } from "../../pipelines/cue/tools/package.js";
import { packageScript } from "../../pipelines/cue/tools/package-script.js";
import { runTests, type TestResult } from "../../pipelines/cue/tools/run-tests.js";
import { showDifference } from "../../pipelines/cue/tools/show-difference.js";
import { chooseTags } from "../../pipelines/cue/tools/tags.js";
import type { Invocation } from "../invocation.js";
import { printDiagnostics, printStatus } from "../print.js";

interface Options {
  testDir?: string;
  tag?: string[];
  request: string;
  response: string;
  legacyResponse?: boolean;
  debug?: boolean;
  showSecrets?: boolean;
}

export async function run(invocation: Invocation<Options>): Promise<void> {
  const { args, options, workspace } = invocation;
  const cue = new Cue(workspace);
  const source = new CuePackage(cue, workspace.directory, args[0] as string);
  const tests = new CuePackage(cue, workspace.directory, options.testDir || join(source.folder, "tests"));
  const tags = chooseTags(tests, options.tag ?? []);
  printStatus(`running test tags: ${tags.join(", ")}`);
  const requestVar = options.request || "#request";
  const suite = {
    cue,
    tests,
    script: await packageScript(cue, source, requestVar),
    requestVar,
    responseVar: options.response || "response",
    isDesiredOnly: options.legacyResponse === true,
    debugs: options.debug === true,
    showsSecrets: options.showSecrets === true,
  };
  let failed = 0;
  for await (const result of runTests(suite, tags)) {
    printStatus(`> run test ${JSON.stringify(result.tag)}`);
    const reason = explain(result, invocation);
    printStatus(reason === undefined ? `PASS ${result.tag}` : `FAIL ${result.tag}: ${reason}`);
    if (reason !== undefined) failed++;
  }
  if (failed > 0) throw failure("tests-failed", `${failed} of ${tags.length} tests had errors.`);
}

/** Prints all there is to say of a test. If it failed, returns why in one line. */
function explain({ diagnostics, comparison }: TestResult, { options, workspace }: Invocation): string | undefined {
  printDiagnostics(diagnostics, options.verbose === true);
  if (comparison === undefined)
    return diagnostics.find(({ severity }) => severity === "error")?.message.split(/:?\n/)[0] ?? "";
  if (comparison.expected === comparison.actual) return undefined;
  const warnings = new Report();
  const difference = showDifference(comparison, workspace, warnings);
  printDiagnostics(warnings.diagnostics, false);
  printStatus(difference);
  return "expected did not match actual";
}
