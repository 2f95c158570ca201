import { failure } from "../../diagnostics/diagnostic.js";
import { suggest } from "../../diagnostics/suggest.js";
import { findManifest } from "../../host/project.js";
import { loadForSchemas, SCHEMAS } from "../../project/schemas/files.js";
import { SCHEMA_FOLDER, SCHEMA_KINDS, type SchemaKind } from "../../project/schemas/paths.js";
import { editorSettings } from "../../project/schemas/settings.js";
import type { CommonOptions } from "../options.js";
import type { Run } from "../run.js";
import { writeSchemas } from "../write-schemas.js";

const KINDS = [...SCHEMA_KINDS, "settings"];

export interface SchemaOptions extends CommonOptions {
  /** The one schema to return, or `settings`. Without it, all the schemas are written to files. */
  readonly kind?: string | undefined;
  readonly outputDirectory?: string | undefined;
  readonly vscode?: boolean | undefined;
}

export interface SchemaResult {
  /** The schema or the settings that `kind` named. */
  readonly document?: unknown;
}

export async function schema(run: Run, options: SchemaOptions): Promise<SchemaResult> {
  const { workspace, report, mask } = run;
  const { kind, outputDirectory = SCHEMA_FOLDER } = options;
  if (kind !== undefined && !KINDS.includes(kind))
    throw failure("bad-flag", `There is no schema called ${kind}.`, { hint: suggest(kind, KINDS) });
  if (kind !== undefined && options.vscode) {
    throw failure("bad-flag", `--vscode writes files, and schema ${kind} only prints.`, {
      hint: "Run kombustion schema --vscode.",
    });
  }
  // The manifest's schema is the same for every project, and is most wanted when the manifest has a fault.
  if (kind === "manifest") return mask.verbatim({ document: await SCHEMAS.manifest([]) });
  const manifest = findManifest(workspace, report);
  const plugins = await loadForSchemas(manifest, options.loadPlugin ?? [], workspace, report);
  const settings = editorSettings(plugins, manifest, outputDirectory, workspace);
  if (kind !== undefined)
    return mask.verbatim({ document: kind === "settings" ? settings : await SCHEMAS[kind as SchemaKind](plugins) });
  await writeSchemas(run, outputDirectory, plugins, options.vscode ? settings : undefined);
  return {};
}
