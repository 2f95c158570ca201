import { writeFiles } from "../documents/write-file.js";
import type { LoadedPlugin } from "../host/plugins.js";
import { schemaFiles } from "../project/schemas/files.js";
import { type EditorSettings, missingSettings, readSettings, SETTINGS_FILE } from "../project/schemas/settings.js";
import type { Run } from "./run.js";

/** Writes the schemas, and `settings` if the editor has none. An existing settings file is never changed. */
export async function writeSchemas(
  run: Run,
  folder: string,
  plugins: readonly LoadedPlugin[],
  settings?: Required<EditorSettings>,
): Promise<void> {
  const { directory } = run.workspace;
  const files = await schemaFiles(plugins, folder);
  const present = readSettings(directory);
  if (settings !== undefined && present === undefined)
    files.set(SETTINGS_FILE, `${JSON.stringify(settings, null, 2)}\n`);
  writeFiles(directory, files);
  for (const file of files.keys()) run.notifyStatus(`Wrote ${file}`);
  if (settings === undefined || present === undefined) return;
  const missing = Object.entries(missingSettings(settings, present));
  run.notifyStatus(
    missing.length === 0
      ? `${SETTINGS_FILE} already has the schemas and tags.`
      : `Left ${SETTINGS_FILE} as it is. Add to it:`,
  );
  for (const [key, value] of missing) run.notifyStatus(`  "${key}": ${JSON.stringify(value)},`);
}
