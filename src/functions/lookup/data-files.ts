import { failure, KombustionError } from "../../diagnostics/diagnostic.js";
import { Report } from "../../diagnostics/report.js";
import { type FileRoot, readSource } from "../../documents/files.js";
import { hieraDialect } from "../../documents/hiera-dialect.js";
import { readDocument } from "../../documents/read.js";
import type { Value } from "../../documents/value.js";
import type { Workspace } from "../../host/project.js";
import type { PackagedFiles } from "./host.js";

export const EYAML = "eyaml_lookup_key";

/** Each with the key of a level that names it. */
export const BUILT_IN_BACKENDS = new Map([
  ["yaml_data", "data_hash"],
  ["json_data", "data_hash"],
  [EYAML, "lookup_key"],
]);

// Each file is read once for a workspace, so that every template and host of one command sees the same data.
const read = new WeakMap<Workspace | PackagedFiles, Map<string, { data: Value; warnings: Report }>>();

/** Null for an empty file. Any line may hold a secret, so errors show none. */
export function readDataFile(
  workspace: Workspace,
  path: string,
  backend: string,
  report: Report,
  packaged?: PackagedFiles,
): Value {
  const files = read.get(packaged ?? workspace) ?? new Map<string, { data: Value; warnings: Report }>();
  read.set(packaged ?? workspace, files);
  const id = `${backend} ${path}`;
  const warnings = new Report();
  const file = files.get(id) ?? {
    data: parse(packaged ?? workspace.directory, path, backend === "json_data", warnings),
    warnings,
  };
  files.set(id, file);
  report.add(file.warnings.diagnostics);
  return file.data;
}

function parse(root: FileRoot, path: string, isJson: boolean, warnings: Report): Value {
  const source = readSource(root, path, { secret: true });
  let data: Value;
  try {
    data = readDocument(source, hieraDialect, warnings);
  } catch (error) {
    if (error instanceof KombustionError && error.diagnostics[0]?.code === "empty-file") return null;
    throw error;
  }
  try {
    if (isJson) JSON.parse(source.text);
    return data;
  } catch (error) {
    const offset = /at position (\d+)/.exec((error as Error).message)?.[1];
    const hint = "Look for a comma too many, or text without double quotes. For YAML, use yaml_data.";
    throw failure("syntax", "Not valid JSON.", { file: path, ...(offset && source.placeAt(Number(offset))), hint });
  }
}
