import { failure } from "../../diagnostics/diagnostic.js";
import { SourceText } from "../../diagnostics/source-text.js";
import { readSource, withUnixLineEnds } from "../../documents/files.js";
import { DOCUMENT_LIMITS, MEGABYTE } from "../../documents/limits.js";
import { Cue } from "../../pipelines/cue/program.js";
import { extractSchema } from "../../pipelines/cue/tools/extract-schema.js";
import { packageClause } from "../../pipelines/cue/tools/generated-file.js";
import type { Invocation } from "../invocation.js";
import { printStatus } from "../print.js";
import { deliver, type OutputOptions } from "./cue-output.js";

export async function run(invocation: Invocation<OutputOptions & { file: string }>): Promise<void> {
  const { options, workspace, report } = invocation;
  const clause = packageClause(options.pkg);
  const source = ["", "-"].includes(options.file) ? await readStdin() : readSource(workspace.directory, options.file);
  deliver(clause + (await extractSchema(new Cue(workspace), source, report)), invocation);
}

async function readStdin(): Promise<SourceText> {
  if (process.stdin.isTTY) printStatus("Reading a CRD or XRD from the terminal. Ctrl-D ends it.");
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of process.stdin) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes <= DOCUMENT_LIMITS.bytes) continue;
    const message = `The input is larger than the limit of ${DOCUMENT_LIMITS.bytes / MEGABYTE} MB for a document.`;
    throw failure("document-too-large", message, { hint: "Give one CRD or XRD at a time." });
  }
  return new SourceText("(stdin)", withUnixLineEnds(new TextDecoder().decode(Buffer.concat(chunks))));
}
