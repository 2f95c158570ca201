import { basename, join } from "node:path";
import { failure } from "../diagnostics/diagnostic.js";
import { Report } from "../diagnostics/report.js";
import { placeOf } from "../documents/spans.js";
import { child } from "../documents/value.js";
import type { FunctionContext } from "../functions/context.js";
import { CASES_SUFFIX, listCaseFiles } from "../host/packages/example-files.js";
import type { LocalSource } from "../host/packages/local-source.js";
import type { LoadedPlugin } from "../host/plugins.js";
import { readJetFile } from "../playbooks/language/files.js";
import { sharedRolesOf } from "../playbooks/language/shared-role.js";
import { type ExampleResult, runExample } from "./example-result.js";
import { readCase } from "./read-case.js";
import { checkRole } from "./role-checks.js";
import { CaseFailure, CaseRun } from "./run-case.js";

/** Validates each role of the context's first plugin, and runs each case of its modules. */
export async function testHostExamples(source: LocalSource, context: FunctionContext): Promise<ExampleResult[]> {
  const plugin = (await context.plugins())[0] as LoadedPlugin;
  const results: ExampleResult[] = [];
  for (const role of sharedRolesOf(plugin))
    results.push(await runExample(role.folder, (report) => checkRole(role, context, report).then(() => ({}))));
  for (const file of listCaseFiles(source.root))
    results.push(...(await runCases(join(source.shownRoot, file), context)));
  return results;
}

async function runCases(file: string, context: FunctionContext): Promise<ExampleResult[]> {
  const reading = new Report();
  const cases = await reading.attempt(() => {
    const list = readJetFile(context.workspace.directory, file);
    if (Array.isArray(list) && list.length > 0) return list;
    throw failure("bad-case", "The file must be a list of cases.", {
      file,
      hint: "Start each with a dash, as in - name: a new file.",
    });
  });
  if (cases === undefined) return [{ name: file, status: "failed", diagnostics: reading.diagnostics }];
  return Promise.all(
    cases.map((written, at) => {
      const [name, place] = [child(written, "name"), placeOf(cases, [at])];
      return runExample(`${file}: ${typeof name === "string" ? name : `case ${at + 1}`}`, async (report) => {
        try {
          const expected = readCase(written, place, basename(file).replace(CASES_SUFFIX, ""));
          await new CaseRun(expected, written, place, context).run();
          return {};
        } catch (error) {
          report.absorb(error, place);
          return error instanceof CaseFailure ? { diff: error.diff } : {};
        }
      });
    }),
  );
}
