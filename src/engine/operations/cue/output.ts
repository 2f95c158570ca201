import { writeFiles } from "../../../documents/write-file.js";
import type { CommonOptions } from "../../options.js";
import type { Run } from "../../run.js";

export interface CueOutputOptions extends CommonOptions {
  /** The package of the output. Empty for none. */
  readonly pkg?: string | undefined;
  /** Without it, or with `-`, the text is returned. */
  readonly outFile?: string | undefined;
}

export interface CueToolResult {
  /** Absent if it was written to `outFile`. */
  readonly text?: string | undefined;
}

export function writeOrReturn(run: Run, text: string, { outFile }: CueOutputOptions): CueToolResult {
  if (!outFile || outFile === "-") return run.mask.verbatim({ text });
  writeFiles(run.workspace.directory, [[outFile, text]]);
  return {};
}
