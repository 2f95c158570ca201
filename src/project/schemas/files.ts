import { join } from "node:path";
import type { Report } from "../../diagnostics/report.js";
import { pluginsToLoad } from "../../host/lock/locked-plugins.js";
import type { Manifest } from "../../host/manifest/read.js";
import { withPluginHost } from "../../host/plugin-host.js";
import type { LoadedPlugin } from "../../host/plugins.js";
import type { Workspace } from "../../host/project.js";
import type { EditorSchema } from "./editor-schema.js";
import { manifestSchema } from "./manifest.js";
import { SCHEMA_KINDS, type SchemaKind, schemaFileName } from "./paths.js";
import { playbookSchema } from "./playbook.js";
import { templateSchema } from "./template.js";

export const SCHEMAS: Record<SchemaKind, (plugins: readonly LoadedPlugin[]) => EditorSchema | Promise<EditorSchema>> = {
  manifest: manifestSchema,
  template: templateSchema,
  playbook: playbookSchema,
};

/** Loads the manifest's plugins, and those at `paths`. With none, no sandbox is started. */
export async function loadForSchemas(
  manifest: Manifest | undefined,
  paths: readonly string[],
  workspace: Workspace,
  report: Report,
): Promise<LoadedPlugin[]> {
  const plugins = pluginsToLoad(manifest, paths, workspace.directory);
  return plugins.length === 0 ? [] : withPluginHost(workspace, (host) => host.load(plugins, report));
}

/** The text of each schema, by its path. */
export async function schemaFiles(plugins: readonly LoadedPlugin[], folder: string): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  for (const kind of SCHEMA_KINDS)
    files.set(join(folder, schemaFileName(kind)), `${JSON.stringify(await SCHEMAS[kind](plugins), null, 2)}\n`);
  return files;
}
