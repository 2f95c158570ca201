import { posix } from "node:path";
import { Report } from "../../diagnostics/report.js";
import { cloudFormationDialect } from "../../documents/cloudformation-dialect.js";
import { readSource } from "../../documents/files.js";
import { readDocument } from "../../documents/read.js";
import { child, childMapping } from "../../documents/value.js";
import { DEFAULT_MANIFEST } from "../../host/project.js";
import type { DiffSide } from "./side.js";

const DOCUMENT = /\.(ya?ml|json|template)$/;
const NOT_SOURCE = /(^|\/)(node_modules|compiled)\/|^cache\//;
const SECTION = /(^["']?|["{,] *)(Resources|Statements)["']? *:/m;

/** The files that look like templates on either side, for a project that lists none. */
export async function discoverTemplates(sides: readonly DiffSide[]): Promise<string[]> {
  const found = new Set<string>();
  for (const { source, manifest } of sides) {
    const files = await source.listFiles();
    const own = posix.normalize(manifest?.file ?? DEFAULT_MANIFEST);
    const others = files.filter((file) => file !== own && posix.basename(file) === DEFAULT_MANIFEST);
    // A folder with a manifest of its own is another project, with other plugins.
    const projects = new Set(others.map(posix.dirname));
    const isForeign = (path: string): boolean => path !== "." && (projects.has(path) || isForeign(posix.dirname(path)));
    for (const file of files) {
      if (found.has(file) || !DOCUMENT.test(file) || NOT_SOURCE.test(file) || isForeign(file)) continue;
      if (await looksLikeTemplate(source.workspace.directory, file)) found.add(file);
    }
  }
  return [...found].sort();
}

async function looksLikeTemplate(directory: string, file: string): Promise<boolean> {
  const report = new Report();
  const source = await report.attempt(() => readSource(directory, file));
  if (source === undefined || !SECTION.test(source.text)) return false;
  const document = await report.attempt(() => readDocument(source, cloudFormationDialect, report));
  // A template with a syntax error must be reported, and not look as if it were deleted.
  if (document === undefined) return true;
  return (
    child(child(child(document, "Statements"), 0), "Fn::Call") !== undefined ||
    [...childMapping(document, "Resources")].some(
      ([id, one]) => id.startsWith("Fn::") || child(one, "Type") || child(one, "Fn::Call"),
    )
  );
}
