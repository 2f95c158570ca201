import { dirname } from "node:path";
import { Report } from "../diagnostics/report.js";
import { cloudFormationDialect } from "../documents/cloudformation-dialect.js";
import { readSource } from "../documents/files.js";
import { readDocument } from "../documents/read.js";
import { isMapping, type Mapping } from "../documents/value.js";
import { DEFAULT_MANIFEST } from "../host/project.js";

// Folders that tools write or install. A copy of a template in one of them is not a stack of its own.
const NOT_SOURCE = ["**/node_modules", "**/compiled", "**/cdk.out"];
const DEEPEST = 8;

/** The files of a project that may be templates, whether or not the manifest lists them. */
export async function findDocuments(directory: string): Promise<string[]> {
  const { glob } = await import("tinyglobby");
  const options = { cwd: directory, ignore: NOT_SOURCE, deep: DEEPEST, followSymbolicLinks: false };
  const files = await glob("**/*.{yaml,yml,json,template}", options);
  // A folder with a manifest of its own is another project.
  const projects = files.filter((file) => file.endsWith(`/${DEFAULT_MANIFEST}`)).map((file) => `${dirname(file)}/`);
  return files.filter((file) => !projects.some((folder) => file.startsWith(folder))).sort();
}

/**
 * Reads a template as written. Undefined if the file is not a template, or if its text fails `isWanted`, which saves
 * parsing it.
 */
export async function peekAtTemplate(
  directory: string,
  file: string,
  isWanted: (text: string) => boolean = () => true,
): Promise<{ text: string; template: Mapping } | undefined> {
  return new Report().attempt(() => {
    const source = readSource(directory, file);
    const template = isWanted(source.text) ? readDocument(source, cloudFormationDialect, new Report()) : undefined;
    const isTemplate = isMapping(template) && ["Resources", "Statements", "Pipeline"].some((key) => template.has(key));
    return isTemplate ? { text: source.text, template } : undefined;
  });
}
