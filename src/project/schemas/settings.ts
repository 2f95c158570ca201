import { lstatSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Entry } from "../../host/manifest/entries.js";
import type { Manifest } from "../../host/manifest/read.js";
import type { LoadedPlugin } from "../../host/plugins.js";
import { DEFAULT_MANIFEST, type Workspace } from "../../host/project.js";
import { pathFrom, type SchemaKind, schemaFileName } from "./paths.js";
import { taskTags } from "./playbook.js";

export const SETTINGS_FILE = ".vscode/settings.json";

export interface EditorSettings {
  readonly "yaml.schemas"?: Record<string, string[]>;
  readonly "yaml.customTags"?: string[];
}

/** The YAML tags, by the kind of node that can follow them. */
const TAGS = {
  scalar: "Ref Condition GetAtt Sub Base64 GetAZs ImportValue RefAll Call Deferred Var Output",
  sequence:
    "GetAtt Sub Join Split Select FindInMap Cidr If And Or Not Equals Length ToJsonString Call Deferred " +
    "Contains EachMemberEquals EachMemberIn ValueOf ValueOfAll Replace",
  mapping: "Ref Base64 GetAZs ImportValue Transform Length ToJsonString GetStackOutput Block Replace",
};

/** What yaml-language-server needs to be told: the tags, and which files have which schema. */
export function editorSettings(
  plugins: readonly LoadedPlugin[],
  manifest: Manifest | undefined,
  folder: string,
  { directory, manifestFile = DEFAULT_MANIFEST }: Workspace,
): Required<EditorSettings> {
  const inProject = (path: string): string => pathFrom(directory, ".", path);
  const listed = (kind: Entry["kind"]): string[] =>
    [...(manifest?.entries.values() ?? [])].filter((entry) => entry.kind === kind).map(({ file }) => inProject(file));
  const schema = (kind: SchemaKind): string => `./${inProject(join(folder, schemaFileName(kind)))}`;
  const templates = listed("stack").filter((file) => !/^stacks\/.*\.ya?ml$/.test(file));
  return {
    "yaml.schemas": {
      [schema("manifest")]: [inProject(manifestFile)],
      [schema("template")]: [...new Set(["stacks/**/*.yaml", "stacks/**/*.yml", ...templates])],
      [schema("playbook")]: [...new Set(["site.yml", "playbooks/*.yaml", "playbooks/*.yml", ...listed("playbook")])],
    },
    "yaml.customTags": [
      ...Object.entries(TAGS).flatMap(([node, names]) => names.split(" ").map((name) => `!${name} ${node}`)),
      // A task with no keys is empty text.
      ...taskTags(plugins).flatMap((tag) => [`!${tag} mapping`, `!${tag} scalar`]),
      "!meta scalar",
    ],
  };
}

/**
 * The text of the settings file. Undefined only if nothing is there, not even a broken link. An unreadable file is
 * empty.
 */
export function readSettings(directory: string): string | undefined {
  const path = resolve(directory, SETTINGS_FILE);
  try {
    return lstatSync(path, { throwIfNoEntry: false }) && readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

/** The settings in `wanted` that `text` lacks. The text is searched and not parsed, since it may have comments. */
export function missingSettings(wanted: Required<EditorSettings>, text: string): EditorSettings {
  const schemas = Object.entries(wanted["yaml.schemas"]).filter(([path]) => !text.includes(`${path.slice(2)}"`));
  const tags = wanted["yaml.customTags"].filter((tag) => !text.includes(JSON.stringify(tag)));
  return {
    ...(schemas.length > 0 && { "yaml.schemas": Object.fromEntries(schemas) }),
    ...(tags.length > 0 && { "yaml.customTags": tags }),
  };
}
