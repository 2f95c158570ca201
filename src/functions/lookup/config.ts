import { existsSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { failure, type Place } from "../../diagnostics/diagnostic.js";
import { Report } from "../../diagnostics/report.js";
import { readSource } from "../../documents/files.js";
import { hieraDialect } from "../../documents/hiera-dialect.js";
import { readDocument } from "../../documents/read.js";
import { placeOf } from "../../documents/spans.js";
import { child, childMapping, isMapping, type Mapping, mapping, type Value } from "../../documents/value.js";
import type { Workspace } from "../../host/project.js";
import { checkValue } from "../../schemas/check.js";
import type { Schema } from "../../schemas/json-schema.js";
import { describeMismatch } from "../../schemas/report-mismatches.js";
import { projectRoots } from "../project-files.js";
import { BUILT_IN_BACKENDS } from "./data-files.js";
import type { DataOwner, PackagedFiles, RoleFolder } from "./host.js";

const METHODS = ["data_hash", "lookup_key"] as const;
const LOCATIONS = ["path", "paths", "glob", "globs", "mapped_paths", "uri", "uris"] as const;

export interface HierarchyLevel {
  readonly name: string;
  readonly method: (typeof METHODS)[number];
  readonly backend: string;
  readonly datadir: string;
  readonly options: Mapping;
  /** Absent for a backend that needs no location. */
  readonly locations: { readonly kind: (typeof LOCATIONS)[number]; readonly written: readonly string[] } | undefined;
  readonly place: Place;
}

export interface HieraConfig {
  /** `file` and `folder` are relative to the working directory. */
  readonly file: string;
  readonly folder: string;
  readonly owner: DataOwner;
  readonly levels: readonly HierarchyLevel[];
  /** A role's `default_hierarchy`. */
  readonly defaultLevels: readonly HierarchyLevel[];
  /** Set for a role from a plugin's package, which may read nothing outside `folder`. */
  readonly files: PackagedFiles | undefined;
}

const TEXT: Schema = { type: "string", minLength: 1 };
const TEXTS: Schema = { type: "array", minItems: 1, items: TEXT };
const SHARED = {
  data_hash: TEXT,
  lookup_key: TEXT,
  data_dig: TEXT,
  datadir: TEXT,
  options: { type: "object" },
} as const;

const LEVELS: Schema = {
  type: ["array", "null"],
  items: {
    type: "object",
    required: ["name"],
    additionalProperties: false,
    properties: {
      ...SHARED,
      name: TEXT,
      path: TEXT,
      glob: TEXT,
      uri: TEXT,
      paths: TEXTS,
      globs: TEXTS,
      uris: TEXTS,
      mapped_paths: { ...TEXTS, minItems: 3, maxItems: 3, description: 'Write [fact, name, "folder/%{name}.yaml"].' },
    },
  },
};

const KEYS = {
  version: true,
  defaults: { type: ["object", "null"], additionalProperties: false, properties: SHARED },
  plan_hierarchy: true,
  hierarchy: LEVELS,
} as const;

const SCHEMA: Schema = { type: "object", additionalProperties: false, properties: KEYS };
const ROLE_SCHEMA: Schema = { ...SCHEMA, properties: { ...KEYS, default_hierarchy: LEVELS } };

const COMMON = mapping({ name: "Common", path: "common.yaml" });

// Each file is read once for a workspace, and not once for each host.
const read = new WeakMap<Workspace, Map<string, { config: HieraConfig; warnings: Report }>>();

/** The `hiera.yaml` in the project's root, or else in the working directory, or else in the playbook's folder. */
export function readConfig(workspace: Workspace, warnings: Report, playbookFolder?: string): HieraConfig | undefined {
  const foundIn = (roots: readonly string[]): string | undefined =>
    roots
      .map((root) => resolve(workspace.directory, root, "hiera.yaml"))
      .filter((path) => existsSync(path))
      .map((path) => relative(workspace.directory, path))[0];
  const beside = playbookFolder === undefined ? undefined : foundIn([playbookFolder]);
  const file = foundIn(projectRoots(workspace)) ?? beside;
  if (beside !== undefined && beside !== file) {
    const hint = "Move its levels into that file, or its data into a role.";
    warnings.warn("hiera", `${beside} is not read, since the project has ${file}.`, { hint });
  }
  return file === undefined ? undefined : readOnce(workspace, file, undefined, warnings);
}

/** The role's `hiera.yaml`, or the one level `data/common.yaml` if it has only the folder. */
export function readRoleConfig(workspace: Workspace, role: RoleFolder, warnings: Report): HieraConfig | undefined {
  const { folder, files } = role;
  const exists = (path: string): boolean => files?.has(path) ?? existsSync(resolve(workspace.directory, path));
  if (exists(join(folder, "hiera.yaml"))) return readOnce(workspace, join(folder, "hiera.yaml"), role, warnings);
  const file = join(folder, "data");
  if (!exists(file)) return undefined;
  const levels = [readLevel(COMMON, new Map(), file, role, warnings)];
  return { file, folder, owner: ownerOf(role), files, levels, defaultLevels: [] };
}

const ownerOf = (role: RoleFolder | undefined): DataOwner =>
  role === undefined ? "project" : role.files === undefined ? "local role" : "shared role";

function readOnce(workspace: Workspace, file: string, role: RoleFolder | undefined, report: Report): HieraConfig {
  const configs = read.get(workspace) ?? new Map<string, { config: HieraConfig; warnings: Report }>();
  read.set(workspace, configs);
  const id = JSON.stringify([file, role?.name]);
  const warnings = new Report();
  const found = configs.get(id) ?? { config: parse(workspace.directory, file, role, warnings), warnings };
  configs.set(id, found);
  report.add(found.warnings.diagnostics);
  return found.config;
}

function parse(directory: string, file: string, role: RoleFolder | undefined, report: Report): HieraConfig {
  const written = readDocument(readSource(role?.files ?? directory, file), hieraDialect, report);
  if (child(written, "version") !== 5) {
    const details = {
      file,
      ...placeOf(written, ["version"]),
      hint: "Start it with version: 5, and write it in that version's form.",
    };
    throw failure("hiera", "Only version 5 of hiera.yaml can be read.", details);
  }
  const { value, mismatches } = checkValue(written, role === undefined ? SCHEMA : ROLE_SCHEMA);
  for (const mismatch of mismatches) {
    report.add([
      { code: "hiera", file, ...describeMismatch(mismatch, file, (at, part) => placeOf(written, at, part)) },
    ]);
  }
  report.throwIfFailed();
  function levelsUnder(key: string, unlessGiven: Mapping[]): HierarchyLevel[] {
    const entries = (child(value, key) ?? unlessGiven) as Mapping[];
    const levels = entries.map((entry) => readLevel(entry, childMapping(value, "defaults"), file, role, report));
    for (const [at, { name, place }] of levels.entries()) {
      if (levels.findIndex((other) => other.name === name) === at) continue;
      report.error("hiera", `Two levels are called ${name}.`, { ...place, hint: "Rename one." });
    }
    return levels;
  }
  const [levels, defaultLevels] = [levelsUnder("hierarchy", [COMMON]), levelsUnder("default_hierarchy", [])];
  report.throwIfFailed();
  return { file, folder: dirname(file), owner: ownerOf(role), levels, defaultLevels, files: role?.files };
}

function readLevel(
  entry: Mapping,
  defaults: Mapping,
  file: string,
  role: RoleFolder | undefined,
  report: Report,
): HierarchyLevel {
  const name = `${entry.get("name")}${role === undefined ? "" : ` of the role ${role.name}`}`;
  const refuse = (holder: Value, key: string, message: string, hint: string): void =>
    report.error("hiera", `The level ${name} ${message}.`, { file, ...placeOf(holder, [key]), hint });
  const onlyOne = <Name extends string>(holder: Mapping, names: readonly Name[]): Name | undefined => {
    const [first, second] = names.filter((key) => holder.has(key));
    if (second !== undefined)
      refuse(holder, second, `has both ${first} and ${second}`, "Keep one, or make two levels.");
    return first;
  };
  const chooser = [...METHODS, "data_dig"].some((key) => entry.has(key)) ? entry : defaults;
  if (chooser.has("data_dig")) refuse(chooser, "data_dig", "uses data_dig, which is not supported", "Use lookup_key.");
  const method = onlyOne(chooser, METHODS) ?? "data_hash";
  const backend = (chooser.get(method) ?? "yaml_data") as string;
  // A private key is the user's, and a plugin's backend would run with that plugin's grants.
  if (role?.files !== undefined && BUILT_IN_BACKENDS.get(backend) !== "data_hash") {
    const hint = "Use yaml_data or json_data. Other backends belong in the project's hiera.yaml.";
    refuse(chooser, method, `uses ${backend}, which a role from a plugin's package may not`, hint);
  }
  const kind = onlyOne(entry, LOCATIONS);
  const options = entry.get("options") ?? defaults.get("options");
  for (const key of ["path", "uri"].filter((reserved) => isMapping(options) && options.has(reserved))) {
    refuse(options as Mapping, key, `has the option ${key}, which is set for each location`, "Rename it.");
  }
  return {
    name,
    method,
    options: isMapping(options) ? options : new Map(),
    backend,
    datadir: (entry.get("datadir") ?? defaults.get("datadir") ?? "data") as string,
    locations: kind && { kind, written: [entry.get(kind) as string | string[]].flat() },
    place: { file, ...placeOf(entry, [kind ?? "name"]) },
  };
}
