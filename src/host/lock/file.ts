import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { failure } from "../../diagnostics/diagnostic.js";
import { manualPage } from "../../diagnostics/manual.js";
import { Report } from "../../diagnostics/report.js";
import { cloudFormationDialect } from "../../documents/cloudformation-dialect.js";
import { conflictPlace } from "../../documents/conflicts.js";
import { readSource } from "../../documents/files.js";
import { readDocument } from "../../documents/read.js";
import { placeOf } from "../../documents/spans.js";
import { child, childMapping, mapping, toJson, type Value } from "../../documents/value.js";
import { writeYaml } from "../../documents/write-yaml.js";
import { checkValue } from "../../schemas/check.js";
import type { Schema } from "../../schemas/json-schema.js";
import { describeMismatch } from "../../schemas/report-mismatches.js";

export const LOCK_FILE = "kombustion.lock";
const LOCK_VERSION = 1;

/** A plugin bundled from local source has only a name. */
export interface LockEntry {
  readonly name: string;
  readonly specifier?: string | undefined;
  readonly version?: string | undefined;
  readonly integrity?: string | undefined;
}

/** Keyed by each plugin's label in the manifest. */
export type Lock = ReadonlyMap<string, LockEntry>;

const LOCK_SCHEMA: Schema = {
  type: "object",
  required: ["lockfileVersion"],
  properties: {
    lockfileVersion: { const: LOCK_VERSION },
    plugins: {
      type: ["object", "null"],
      additionalProperties: {
        type: "object",
        required: ["name"],
        dependentRequired: { integrity: ["version"], version: ["integrity"] },
        properties: {
          name: { type: "string" },
          specifier: { type: "string" },
          version: { type: "string" },
          integrity: { type: "string", pattern: "^sha512-[A-Za-z0-9+/]{86}==$" },
        },
      },
    },
  },
};

/** Undefined if there is no lock. */
export function readLock(directory: string, { ignoreGoLock = false } = {}): Lock | undefined {
  if (!existsSync(resolve(directory, LOCK_FILE))) return undefined;
  const source = readSource(directory, LOCK_FILE);
  if (source.text.trim() === "") return undefined;
  const conflict = conflictPlace(source);
  if (conflict !== undefined) {
    throw failure("bad-lock", "The lock holds a merge conflict.", {
      ...conflict,
      hint: "Take either side, then run kombustion lock.",
    });
  }
  const report = new Report();
  const written = readDocument(source, cloudFormationDialect, report);
  const version = child(written, "lockfileVersion");
  if (version === undefined && isGoLock(written)) {
    if (ignoreGoLock) return undefined;
    throw failure("go-lock", "This lock was written by the Go kombustion, whose .so plugins cannot run here.", {
      file: LOCK_FILE,
      hint: `For migration, see ${manualPage("moving-from-kombustion")}. Replace the Go plugins in the manifest by hand, then run kombustion lock --migrate.`,
    });
  }
  if (typeof version === "number" && version > LOCK_VERSION) {
    throw failure("lock-version", `The lock has lockfileVersion ${version}; this release reads ${LOCK_VERSION}.`, {
      file: LOCK_FILE,
      hint: "Upgrade kombustion.",
    });
  }
  const { value, mismatches } = checkValue(written, LOCK_SCHEMA);
  for (const mismatch of mismatches) {
    const found = describeMismatch(mismatch, "The lock", (path, part) => placeOf(written, path, part));
    const hint = "Restore the lock from version control, or delete it and run kombustion lock.";
    report.add([{ code: "bad-lock", file: LOCK_FILE, ...found, hint }]);
  }
  report.throwIfFailed();
  return new Map(Array.from(childMapping(value, "plugins"), ([label, entry]) => [label, toJson(entry) as LockEntry]));
}

function isGoLock(lock: Value): boolean {
  const entries = [...childMapping(lock, "plugins").values()];
  return child(lock, "plugins") !== undefined && entries.every((entry) => child(entry, "resolved") !== undefined);
}

export function formatLock(lock: Lock): string {
  const plugins = [...lock.keys()].sort().map((label) => {
    const { integrity, name, specifier, version } = lock.get(label) as LockEntry;
    return [label, mapping({ integrity, name, specifier, version })] as const;
  });
  const content = writeYaml(mapping({ lockfileVersion: LOCK_VERSION, plugins: new Map(plugins) }));
  return `# Written by kombustion. Commit it, and do not edit it.\n${content}`;
}
