import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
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
  readonly levels: readonly HierarchyLevel[];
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

const SCHEMA: Schema = {
  type: "object",
  additionalProperties: false,
  properties: {
    version: true,
    defaults: { type: ["object", "null"], additionalProperties: false, properties: SHARED },
    plan_hierarchy: true,
    hierarchy: {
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
          mapped_paths: {
            ...TEXTS,
            minItems: 3,
            maxItems: 3,
            description: 'Write [fact, name, "folder/%{name}.yaml"].',
          },
        },
      },
    },
  },
};

/** The `hiera.yaml` in the project's root, or else in the working directory. */
export function readConfig(workspace: Workspace, warnings: Report): HieraConfig | undefined {
  const path = projectRoots(workspace)
    .map((root) => join(root, "hiera.yaml"))
    .find((one) => existsSync(one));
  if (path === undefined) return undefined;
  const file = relative(workspace.directory, path);
  const report = new Report();
  const written = readDocument(readSource(workspace.directory, file), hieraDialect, report);
  if (child(written, "version") !== 5) {
    const details = {
      file,
      ...placeOf(written, ["version"]),
      hint: "Start it with version: 5, and write it in that version's form.",
    };
    throw failure("hiera", "Only version 5 of hiera.yaml can be read.", details);
  }
  const { value, mismatches } = checkValue(written, SCHEMA);
  for (const mismatch of mismatches) {
    report.add([
      { code: "hiera", file, ...describeMismatch(mismatch, file, (at, part) => placeOf(written, at, part)) },
    ]);
  }
  report.throwIfFailed();
  const entries = (child(value, "hierarchy") ?? [mapping({ name: "Common", path: "common.yaml" })]) as Mapping[];
  const levels = entries.map((entry) => readLevel(entry, childMapping(value, "defaults"), file, report));
  for (const [at, { name, place }] of levels.entries()) {
    if (levels.findIndex((other) => other.name === name) === at) continue;
    report.error("hiera", `Two levels are called ${name}.`, { ...place, hint: "Rename one." });
  }
  report.throwIfFailed();
  warnings.add(report.diagnostics);
  return { file, folder: dirname(file), levels };
}

function readLevel(entry: Mapping, defaults: Mapping, file: string, report: Report): HierarchyLevel {
  const name = entry.get("name") as string;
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
  const kind = onlyOne(entry, LOCATIONS);
  const options = entry.get("options") ?? defaults.get("options");
  for (const key of ["path", "uri"].filter((reserved) => isMapping(options) && options.has(reserved))) {
    refuse(options as Mapping, key, `has the option ${key}, which is set for each location`, "Rename it.");
  }
  return {
    name,
    method,
    options: isMapping(options) ? options : new Map(),
    backend: (chooser.get(method) ?? "yaml_data") as string,
    datadir: (entry.get("datadir") ?? defaults.get("datadir") ?? "data") as string,
    locations: kind && { kind, written: [entry.get(kind) as string | string[]].flat() },
    place: { file, ...placeOf(entry, [kind ?? "name"]) },
  };
}
