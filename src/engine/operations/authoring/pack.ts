import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { packPlugin } from "../../../authoring/pack.js";
import { failure } from "../../../diagnostics/diagnostic.js";
import { writeFiles } from "../../../documents/write-file.js";
import { integrityOf } from "../../../host/packages/archive-file.js";
import { isArchivePath } from "../../../host/sources/names.js";
import type { CommonOptions } from "../../options.js";
import type { Run } from "../../run.js";

export interface PackOptions extends CommonOptions {
  /** By default the working directory. */
  readonly folder?: string | undefined;
  /** The archive to write. By default `<name>-<version>.tgz`. */
  readonly out?: string | undefined;
}

export interface PackResult {
  readonly file: string;
}

export async function pack(run: Run, options: PackOptions): Promise<PackResult> {
  const { workspace, report } = run;
  const { name, version, fileName, archive } = await packPlugin(
    options.folder ?? ".",
    options.loadPlugin ?? [],
    workspace,
    report,
  );
  const file = options.out ?? fileName;
  if (!isArchivePath(file) && existsSync(resolve(workspace.directory, file))) {
    throw failure("output-clash", `${file} exists and is not an archive, so it is not overwritten.`, {
      hint: "Name a .tgz file.",
    });
  }
  writeFiles(workspace.directory, [[file, archive]]);
  run.notifyStatus(`Packed ${name}@${version}: ${archive.length} bytes, ${integrityOf(archive)}`);
  return { file };
}
