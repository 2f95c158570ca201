import { writeFiles } from "../documents/write-file.js";
import type { Expectation, Scopes } from "../project/review/plan-file.js";
import { checkDestinations } from "./destinations.js";
import type { Invocation } from "./invocation.js";
import { maskedJson, printStatus } from "./print.js";

const load = (): Promise<typeof import("../project/review/plan-file.js")> => import("../project/review/plan-file.js");

/** `read` are the files that were planned, which it must not overwrite. */
export async function writePlanFile(
  { options, workspace }: Invocation<{ environment?: string }>,
  file: string,
  plan: unknown,
  scopes: Scopes,
  read: readonly string[],
): Promise<void> {
  checkDestinations([{ from: "the plan", file }], read, options);
  const text = (await load()).formatPlanFile(options.environment, JSON.parse(maskedJson(plan)), scopes);
  writeFiles(workspace.directory, [[file, text]]);
  printStatus(`Wrote ${file}`);
}

export async function readExpectation({
  options: { expect, environment },
  workspace,
}: Invocation<{ expect?: string; environment?: string }>): Promise<Expectation | undefined> {
  return expect === undefined ? undefined : (await load()).Expectation.read(workspace.directory, expect, environment);
}
