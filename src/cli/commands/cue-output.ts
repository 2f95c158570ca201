import { writeFiles } from "../../documents/write-file.js";
import type { Invocation } from "../invocation.js";
import { printPrepared } from "../print.js";

export interface OutputOptions {
  pkg?: string;
  outFile?: string;
}

/** Where the cue commands put what they generate. */
export function deliver(text: string, { options: { outFile }, workspace }: Invocation<OutputOptions>): void {
  if (outFile && outFile !== "-") writeFiles(workspace.directory, [[outFile, text]]);
  else printPrepared(text.replace(/\n$/, ""));
}
