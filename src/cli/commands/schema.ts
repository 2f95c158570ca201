import { failure } from "../../diagnostics/diagnostic.js";
import { suggest } from "../../diagnostics/suggest.js";
import { writeFiles } from "../../documents/write-file.js";
import type { LoadedPlugin } from "../../host/plugins.js";
import { findManifest } from "../../host/project.js";
import { loadForSchemas, SCHEMAS, schemaFiles } from "../../project/schemas/files.js";
import { SCHEMA_KINDS, type SchemaKind } from "../../project/schemas/places.js";
import {
  type EditorSettings,
  editorSettings,
  missingSettings,
  readSettings,
  SETTINGS_FILE,
} from "../../project/schemas/settings.js";
import type { Invocation } from "../invocation.js";
import { printJson, printStatus } from "../print.js";

const KINDS = [...SCHEMA_KINDS, "settings"];

export async function run({
  args: [kind],
  options,
  workspace,
  report,
}: Invocation<{ outputDirectory: string; vscode?: boolean }>): Promise<void> {
  if (kind !== undefined && !KINDS.includes(kind))
    throw failure("bad-flag", `There is no schema called ${kind}.`, { hint: suggest(kind, KINDS) });
  if (kind !== undefined && options.vscode) {
    throw failure("bad-flag", `--vscode writes files, and schema ${kind} only prints.`, {
      hint: "Run kombustion schema --vscode.",
    });
  }
  // It is the same for every project, and most wanted when the manifest has a fault.
  if (kind === "manifest") return printJson(SCHEMAS.manifest([]));
  const manifest = findManifest(workspace, report);
  const plugins = await loadForSchemas(manifest, options.loadPlugin ?? [], workspace, report);
  const settings = editorSettings(plugins, manifest, options.outputDirectory, workspace);
  if (kind !== undefined) return printJson(kind === "settings" ? settings : SCHEMAS[kind as SchemaKind](plugins));
  writeSchemas(workspace.directory, options.outputDirectory, plugins, options.vscode ? settings : undefined);
}

/** Settings that are already there are never touched. */
export function writeSchemas(
  directory: string,
  folder: string,
  plugins: readonly LoadedPlugin[],
  settings?: Required<EditorSettings>,
): void {
  const files = schemaFiles(plugins, folder);
  const present = readSettings(directory);
  if (settings !== undefined && present === undefined)
    files.set(SETTINGS_FILE, `${JSON.stringify(settings, null, 2)}\n`);
  writeFiles(directory, files);
  for (const file of files.keys()) printStatus(`Wrote ${file}`);
  if (settings === undefined || present === undefined) return;
  const missing = Object.entries(missingSettings(settings, present));
  printStatus(
    missing.length === 0
      ? `${SETTINGS_FILE} already has the schemas and tags.`
      : `Left ${SETTINGS_FILE} as it is. Add to it:`,
  );
  for (const [key, value] of missing) printStatus(`  "${key}": ${JSON.stringify(value)},`);
}
