import { dirname, join, relative, resolve, sep } from "node:path";

export const SCHEMA_FOLDER = ".kombustion/schemas";

export const SCHEMA_KINDS = ["manifest", "template", "playbook"] as const;

export type SchemaKind = (typeof SCHEMA_KINDS)[number];

export const schemaFileName = (kind: SchemaKind): string => `${kind}.json`;

/**
 * The relative path from `folder` to `path`, as an editor wants it on every system. Both are relative to `directory`.
 */
export function pathFrom(directory: string, folder: string, path: string): string {
  return relative(resolve(directory, folder), resolve(directory, path)).replaceAll(sep, "/");
}

/** The first line for `file`, which ties it to its schema in any editor. */
export function modeline(directory: string, file: string, kind: SchemaKind): string {
  const schema = pathFrom(directory, dirname(file), join(SCHEMA_FOLDER, schemaFileName(kind)));
  return `# yaml-language-server: $schema=${schema}\n`;
}
