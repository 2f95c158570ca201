import { failure } from "../diagnostics/diagnostic.js";
import { Report } from "../diagnostics/report.js";
import { SourceText } from "../diagnostics/source-text.js";
import { cloudFormationDialect } from "../documents/cloudformation-dialect.js";
import { readSource } from "../documents/files.js";
import { hieraDialect } from "../documents/hiera-dialect.js";
import { readDocument } from "../documents/read.js";
import { redacted, withMaskedAddresses } from "../documents/secrets.js";
import { describeKind, isMapping, type Mapping, type Value } from "../documents/value.js";
import { writeJson } from "../documents/write-json.js";
import { Engine } from "../functions/engine.js";
import type { Frame } from "../functions/frame.js";
import { Generator } from "../templates/generate.js";
import type { Invocation } from "./invocation.js";
import { printPrepared } from "./print.js";
import { generateSettings, type TemplateOptions } from "./template-options.js";

export interface FunctionOptions extends TemplateOptions {
  facts?: string;
  showSecrets?: boolean;
}

/** What `call` and `lookup` share: the project's functions and facts in, JSON with no secret out. */
export async function printValueOf(
  { options, workspace, report }: Invocation<FunctionOptions>,
  work: (frame: Frame) => Promise<Value>,
): Promise<void> {
  const generator = new Generator(generateSettings(options), workspace, report);
  try {
    const given = options.facts === undefined ? [] : readFacts(workspace.directory, options.facts, report);
    const facts = new Map([...(await generator.stackSettings(undefined, false)).facts, ...given]);
    const frame = new Engine({ workspace, facts, plugins: generator.plugins, isForCloudFormation: false }).frame();
    const value = await work(frame).finally(() => report.add(frame.journal.takeDiagnostics()));
    const shown = options.showSecrets ? value : withMaskedAddresses(value);
    if (shown !== value) report.note("notice", "The password in an address is masked. --show-secrets prints it.");
    // Escaped where JSON allows a character that could steer a terminal.
    const escaped = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
    if (!report.failed)
      printPrepared(
        writeJson(redacted(shown))
          .trimEnd()
          .replace(/[\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, escaped),
      );
  } finally {
    await generator.close();
  }
}

function readFacts(directory: string, file: string, report: Report): Mapping {
  const facts = readDocument(readSource(directory, file), hieraDialect, report);
  if (isMapping(facts)) return facts;
  throw failure("bad-facts", `The facts must be a map, not ${describeKind(facts)}.`, {
    file,
    hint: "Write each as name: value.",
  });
}

/** A flag's value as JSON, with its key order and digits. It may hold a secret, so no error repeats it. */
export function readJsonFlag(flag: string, text: string, example: string): Value {
  try {
    JSON.parse(text);
  } catch {
    throw failure("bad-flag", `${flag} is not valid JSON.`, {
      hint: `Put it in single quotes, and its text in double: ${flag} '${example}'.`,
    });
  }
  return readDocument(new SourceText(flag, text, true), cloudFormationDialect, new Report());
}
