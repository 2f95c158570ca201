import { SourceText } from "../../../diagnostics/source-text.js";
import { readSource, withUnixLineEnds } from "../../../documents/files.js";
import { Cue } from "../../../pipelines/cue/program.js";
import { extractSchema } from "../../../pipelines/cue/tools/extract-schema.js";
import { packageClause } from "../../../pipelines/cue/tools/generated-file.js";
import type { Run } from "../../run.js";
import { type CueOutputOptions, type CueToolResult, writeOrReturn } from "./output.js";

export interface ExtractSchemaOptions extends CueOutputOptions {
  /** The CRD or XRD: a file, or the text that came on standard input. */
  readonly input: { readonly file: string } | { readonly text: string };
}

export async function cueExtractSchema(run: Run, options: ExtractSchemaOptions): Promise<CueToolResult> {
  const { workspace, report } = run;
  const { input } = options;
  const clause = packageClause(options.pkg);
  const source =
    "file" in input
      ? readSource(workspace.directory, input.file)
      : new SourceText("(stdin)", withUnixLineEnds(input.text));
  return writeOrReturn(run, clause + (await extractSchema(new Cue(workspace), source, report)), options);
}
