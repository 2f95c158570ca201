import { availableParallelism } from "node:os";
import type { Diagnostic } from "../../../diagnostics/diagnostic.js";
import { Report } from "../../../diagnostics/report.js";
import { withSortedKeys } from "../../../documents/rewrite.js";
import { fromJson, type Value } from "../../../documents/value.js";
import { writeYaml } from "../../../documents/write-yaml.js";
import { DebugLog } from "../../debug.js";
import { readMessage } from "../../messages.js";
import { Redactor, redactedFailure } from "../../redaction.js";
import { pick } from "../../step.js";
import { evaluateScript } from "../evaluate.js";
import type { Cue } from "../program.js";
import { readScriptResponse } from "../script-step.js";
import type { CuePackage } from "./package.js";
import { scriptText } from "./package-script.js";
import { hintForUnusedTag } from "./tags.js";

// Each test runs two cue processes at a time, and a script's time limit counts while it waits for a core.
const MOST_AT_ONCE = 4;

export interface Suite {
  readonly cue: Cue;
  readonly tests: CuePackage;
  readonly script: string;
  readonly requestVar: string;
  readonly responseVar: string;
  readonly isDesiredOnly: boolean;
  readonly debugs: boolean;
}

/** Two responses, as YAML with sorted keys. */
export interface Comparison {
  readonly expected: string;
  readonly actual: string;
}

export interface TestResult {
  readonly tag: string;
  /** Debug output, and any errors. */
  readonly diagnostics: readonly Diagnostic[];
  /** Absent after an error. */
  readonly comparison: Comparison | undefined;
}

/** Runs a few tests at a time, and gives their results in the order of `tags`. */
export async function* runTests(suite: Suite, tags: readonly string[]): AsyncGenerator<TestResult> {
  const width = Math.min(MOST_AT_ONCE, availableParallelism());
  const running: Promise<TestResult>[] = [];
  for (const tag of tags) {
    running.push(runTest(suite, tag));
    if (running.length === width) yield* running.splice(0, 1);
  }
  yield* running;
}

async function runTest(suite: Suite, tag: string): Promise<TestResult> {
  const report = new Report();
  const comparison = await report.attempt(() => compare(suite, tag, report));
  return { tag, comparison, diagnostics: report.diagnostics };
}

async function compare(suite: Suite, tag: string, report: Report): Promise<Comparison> {
  const { cue, tests, script, requestVar, responseVar, isDesiredOnly } = suite;
  const given = await readCase(tests, tag, requestVar, "request");
  const request = pick(readMessage("RunFunctionRequest", given, "The test's request"), [
    "observed",
    "desired",
    "context",
  ]);
  const log = suite.debugs ? new DebugLog(request, { onDiagnostic: (found) => report.add([found]) }) : undefined;
  log?.message("request", request);
  const wanted = await readCase(tests, tag, responseVar, "expected response");
  const expected = readMessage(isDesiredOnly ? "State" : "RunFunctionResponse", wanted, "The expected response");
  const text = scriptText(script);
  const response = await evaluateScript(
    cue,
    { script, requestVar, responseVar, locate: (offset) => (offset > 0 ? text.placeAt(offset) : {}) },
    request,
    { hide: new Redactor(request).mask },
  );
  log?.message("response", response);
  try {
    return {
      expected: writeYaml(withSortedKeys(isDesiredOnly ? new Map([["desired", expected]]) : expected)),
      actual: writeYaml(withSortedKeys(readScriptResponse(response, isDesiredOnly))),
    };
  } catch (error) {
    throw redactedFailure(error, request);
  }
}

/** JSON.parse makes every number a double, as protobuf does. */
async function readCase(tests: CuePackage, tag: string, expression: string, what: string): Promise<Value> {
  const json = await tests.output(
    ["export", "--out=json", `--inject=${tag}`, ...(expression === "." ? [] : [`--expression=${expression}`])],
    `Cannot read the test's ${what}`,
    (cause) =>
      (cause.includes(`tag "${tag}" not used`) ? hintForUnusedTag(tests, tag) : undefined) ??
      `A file in ${tests.folder} must start with @if(${tag}), and give ${expression === "." ? "it" : expression} a concrete value.`,
  );
  return fromJson(JSON.parse(json));
}
