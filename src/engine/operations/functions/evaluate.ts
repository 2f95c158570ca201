import { failure } from "../../../diagnostics/diagnostic.js";
import type { Report } from "../../../diagnostics/report.js";
import { readSource } from "../../../documents/files.js";
import { hieraDialect } from "../../../documents/hiera-dialect.js";
import { readDocument } from "../../../documents/read.js";
import { redacted, withMaskedAddresses } from "../../../documents/secrets.js";
import { describeKind, isMapping, type Mapping, type Value } from "../../../documents/value.js";
import { writeJson } from "../../../documents/write-json.js";
import { FunctionDispatcher } from "../../../functions/dispatcher.js";
import type { Frame } from "../../../functions/frame.js";
import { openGenerator } from "../../generator.js";
import type { TemplateOptions } from "../../options.js";
import type { Run } from "../../run.js";

export interface FunctionOptions extends TemplateOptions {
  /** A file with more facts. */
  readonly facts?: string | undefined;
  /** Leaves the password in an address unmasked. A `Sensitive` value is always redacted. */
  readonly showSecrets?: boolean | undefined;
}

export interface FunctionResult {
  /** The value as JSON text, which keeps the order of its keys and the digits of its numbers. */
  readonly json: string;
}

/** Runs `work` with the project's functions and facts, and redacts the value that it gives. */
export async function evaluate(
  run: Run,
  options: FunctionOptions,
  work: (frame: Frame) => Promise<Value>,
): Promise<FunctionResult> {
  const { workspace, report } = run;
  const generator = openGenerator(run, options);
  const given = options.facts === undefined ? [] : readFacts(workspace.directory, options.facts, report);
  const facts = new Map([...(await generator.stackSettings(undefined, false)).facts, ...given]);
  const frame = new FunctionDispatcher({
    workspace,
    facts,
    plugins: generator.plugins,
    isForCloudFormation: false,
  }).frame();
  const value = await work(frame).finally(() => report.add(frame.journal.takeDiagnostics()));
  return shownResult(run, options, value);
}

export function shownResult(run: Run, options: FunctionOptions, value: Value): FunctionResult {
  const { report } = run;
  const shown = options.showSecrets ? value : withMaskedAddresses(value);
  if (shown !== value) report.note("notice", "The password in an address is masked. --show-secrets prints it.");
  report.throwIfFailed();
  return run.mask.verbatim({ json: writeJson(redacted(shown)) });
}

export function readFacts(directory: string, file: string, report: Report): Mapping {
  const facts = readDocument(readSource(directory, file), hieraDialect, report);
  if (isMapping(facts)) return facts;
  throw failure("bad-facts", `The facts must be a map, not ${describeKind(facts)}.`, {
    file,
    hint: "Write each as name: value.",
  });
}
