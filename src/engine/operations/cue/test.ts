import { join } from "node:path";
import { failure } from "../../../diagnostics/diagnostic.js";
import { Report } from "../../../diagnostics/report.js";
import { Cue } from "../../../pipelines/cue/program.js";
import { CuePackage } from "../../../pipelines/cue/tools/package.js";
import { packageScript } from "../../../pipelines/cue/tools/package-script.js";
import { runTests, type TestResult } from "../../../pipelines/cue/tools/run-tests.js";
import { showDifference } from "../../../pipelines/cue/tools/show-difference.js";
import { chooseTags } from "../../../pipelines/cue/tools/tags.js";
import type { CommonOptions } from "../../options.js";
import type { Run } from "../../run.js";
import type { CueTestEvent } from "../../tool-events.js";

export interface CueTestOptions extends CommonOptions {
  readonly folder: string;
  readonly testDir?: string | undefined;
  readonly tag?: readonly string[] | undefined;
  readonly request?: string | undefined;
  readonly response?: string | undefined;
  readonly legacyResponse?: boolean | undefined;
  readonly debug?: boolean | undefined;
  readonly showSecrets?: boolean | undefined;
}

export async function cueTest(run: Run, options: CueTestOptions): Promise<void> {
  const { workspace } = run;
  const cue = new Cue(workspace);
  const source = new CuePackage(cue, workspace.directory, options.folder);
  const tests = new CuePackage(cue, workspace.directory, options.testDir || join(source.folder, "tests"));
  const tags = chooseTags(tests, options.tag ?? []);
  run.notifyStatus(`running test tags: ${tags.join(", ")}`);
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
    const event = describeResult(run, result);
    run.notify(event);
    if (event.outcome !== "passed") failed++;
  }
  if (failed > 0) throw failure("tests-failed", `${failed} of ${tags.length} tests had errors.`);
}

function describeResult({ workspace }: Run, { tag, diagnostics, comparison }: TestResult): CueTestEvent {
  const event = { type: "cue-test", tag, diagnostics } as const;
  if (comparison === undefined) return { ...event, outcome: "error" };
  if (comparison.expected === comparison.actual) return { ...event, outcome: "passed" };
  const warnings = new Report();
  const difference = showDifference(comparison, workspace, warnings);
  return { ...event, outcome: "different", diagnostics: [...diagnostics, ...warnings.diagnostics], difference };
}
