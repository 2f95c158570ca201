import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { Report } from "../../diagnostics/report.js";
import { errorMessage } from "../../diagnostics/system-error.js";
import { writeFiles } from "../../documents/write-file.js";
import { findManifest, type Workspace } from "../../host/project.js";
import { SCHEMA_FOLDER } from "./paths.js";

/** Brings the schemas in the default folder, if there is one, into step with the lock. A failure is only a warning. */
export async function refreshSchemas(workspace: Workspace, report: Report): Promise<void> {
  if (!existsSync(resolve(workspace.directory, SCHEMA_FOLDER))) return;
  try {
    await refresh(workspace, report);
  } catch (error) {
    report.warn("stale-schemas", `The schemas in ${SCHEMA_FOLDER} could not be updated: ${errorMessage(error)}`, {
      hint: "Put that right, and run kombustion schema.",
    });
  }
}

async function refresh(workspace: Workspace, report: Report): Promise<void> {
  const { directory } = workspace;
  const { loadForSchemas, schemaFiles } = await import("./files.js");
  const { editorSettings, missingSettings, readSettings, SETTINGS_FILE } = await import("./settings.js");
  // The command has already reported any warnings about the manifest and the plugins.
  const repeats = new Report();
  const manifest = findManifest(workspace, repeats);
  const plugins = await loadForSchemas(manifest, [], workspace, repeats);
  const changed = [...(await schemaFiles(plugins, SCHEMA_FOLDER))].filter(([file, text]) => {
    const path = resolve(directory, file);
    return !existsSync(path) || readFileSync(path, "utf8") !== text;
  });
  writeFiles(directory, changed);

  const settings = readSettings(directory);
  if (changed.length === 0 || !settings?.includes('"!Call ')) return;
  const missing = missingSettings(editorSettings(plugins, manifest, SCHEMA_FOLDER, workspace), settings);
  const tags = missing["yaml.customTags"]?.filter((tag) => tag.includes("::")) ?? [];
  if (tags.length === 0) return;
  report.warn("editor-settings", `${SETTINGS_FILE} lacks the tags of plugins' modules.`, {
    hint: `Add these to yaml.customTags: ${tags.map((tag) => JSON.stringify(tag)).join(", ")}`,
  });
}
