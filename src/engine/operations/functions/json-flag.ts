import { failure } from "../../../diagnostics/diagnostic.js";
import { Report } from "../../../diagnostics/report.js";
import { SourceText } from "../../../diagnostics/source-text.js";
import { cloudFormationDialect } from "../../../documents/cloudformation-dialect.js";
import { readDocument } from "../../../documents/read.js";
import type { Value } from "../../../documents/value.js";

/** A flag's value as JSON, with its key order and digits. The value may hold a secret, so no error repeats it. */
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
