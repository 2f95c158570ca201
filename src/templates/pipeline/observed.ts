import { Report } from "../../diagnostics/report.js";
import { cloudFormationDialect } from "../../documents/cloudformation-dialect.js";
import { readSource } from "../../documents/files.js";
import { readDocument } from "../../documents/read.js";
import type { Mapping } from "../../documents/value.js";
import { readMessage } from "../../pipelines/messages.js";

/** The file of `--observed`: a State, as a step sees it. */
export function readObservedFile(directory: string, file: string): Mapping {
  const written = readDocument(readSource(directory, file), cloudFormationDialect, new Report());
  return readMessage("State", written, "The observed state", { file });
}
