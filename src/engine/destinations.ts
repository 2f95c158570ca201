import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { failure } from "../diagnostics/diagnostic.js";
import { writeFiles } from "../documents/write-file.js";
import { DEFAULT_MANIFEST } from "../host/project.js";
import type { TemplateOptions } from "./options.js";
import type { Run } from "./run.js";

export interface OutputFile {
  /** The source of the text, for error messages. */
  readonly from: string;
  readonly file: string;
  readonly text: string;
}

/** Writes all of `outputs` or none. Throws if one would overwrite another, or a file that the operation reads. */
export function writeOutputs(
  run: Run,
  outputs: readonly OutputFile[],
  templates: readonly string[],
  { manifestFile = DEFAULT_MANIFEST, readParameters }: TemplateOptions,
): void {
  if (outputs.length === 0) return;
  const { directory } = run.workspace;
  const identify = (file: string): string => {
    const path = resolve(directory, file);
    return existsSync(path) ? realpathSync.native(path) : path;
  };
  const inputs = [...templates, manifestFile, readParameters ?? []].flat();
  const read = new Set(inputs.filter((file) => !file.startsWith("/dev/")).map(identify));
  const written = new Map<string, string>();
  for (const { from, file } of outputs) {
    const path = identify(file);
    if (read.has(path)) {
      throw failure("output-clash", `Writing ${file} would overwrite a file that this command reads.`, {
        hint: "Write it somewhere else.",
      });
    }
    if (written.has(path)) {
      throw failure("output-clash", `${written.get(path)} and ${from} would both be written to ${file}.`, {
        hint: "Generate them one at a time, each with its own --output-directory.",
      });
    }
    written.set(path, from);
  }
  run.beforeWriting();
  writeFiles(
    directory,
    outputs.map(({ file, text }) => [file, text]),
  );
}
