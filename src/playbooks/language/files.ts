import { isAbsolute, join } from "node:path";
import { type Diagnostic, failure, KombustionError, type Place } from "../../diagnostics/diagnostic.js";
import { Report } from "../../diagnostics/report.js";
import { type FileRoot, readSource } from "../../documents/files.js";
import { jetDialect } from "../../documents/jet-dialect.js";
import { readDocument } from "../../documents/read.js";
import { inheritSpans, placeOf } from "../../documents/spans.js";
import { describeKind, isMapping, type Mapping, toJson, type Value } from "../../documents/value.js";
import type { RoleFiles } from "../../host/packages/role-files.js";
import type { LoadedPlugin } from "../../host/plugins.js";
import type { ValueOf } from "../../plugin-api/schema.js";
import { checkValue, type Mismatch } from "../../schemas/check.js";
import type { Schema } from "../../schemas/json-schema.js";
import { describeMismatch } from "../../schemas/report-mismatches.js";
import { withKeyHint, withPlayKeyHint } from "./key-hints.js";

/** What the files of a task or a role are read from: its plugin's package, or else the project's `directory`. */
export const filesOf = ({ plugin }: { plugin?: LoadedPlugin | undefined }, directory: string): RoleFiles | string =>
  plugin?.running.bundle.roles ?? directory;

/** Gives null for an empty file. With `secret`, as for a file of variables, errors show none of the file's lines. */
export function readJetFile(root: FileRoot, file: string, { secret = false, report = new Report() } = {}): Value {
  try {
    return readDocument(readSource(root, file, { secret }), jetDialect, report);
  } catch (error) {
    if (error instanceof KombustionError && error.diagnostics[0]?.code === "empty-file") return null;
    throw error;
  }
}

/** A key with nothing after it counts as absent. */
export function withoutNulls(map: Mapping): Mapping {
  return inheritSpans(new Map([...map].filter(([, value]) => value !== null)), map);
}

/**
 * Refuses a null under a key that says where or as whom a task acts. Dropping the key would send the task elsewhere.
 */
export function refuseEmpty(map: Mapping, keys: readonly string[], code: string): void {
  const key = keys.find((one) => map.get(one) === null);
  if (key === undefined) return;
  throw failure(code, `${key} has no value.`, { ...placeOf(map, [key]), hint: "Give it one, or remove the key." });
}

/** `subject` names the map, and `place` is where it stands. */
export function describeMismatches(
  mismatches: readonly Mismatch[],
  written: Value,
  { code, subject, place }: { code: string; subject: string; place: Place },
): Diagnostic[] {
  return mismatches.map((mismatch) => {
    const hinted =
      code === "bad-task" ? withKeyHint(mismatch, subject) : code === "bad-play" ? withPlayKeyHint(mismatch) : mismatch;
    const found = describeMismatch(hinted, "It", (path, part) => ({
      ...place,
      ...placeOf(written, path, part),
    }));
    return { ...found, code, message: `${subject}: ${found.message}` };
  });
}

/** Checks a map against its schema, and gives it as plain data. Keys whose schema is `true` are left out. */
export function readShape<const Shape extends Schema & { properties: object }>(
  written: Value,
  schema: Shape,
  about: { code: string; subject: string; place: Place },
): ValueOf<Shape> {
  if (!isMapping(written)) {
    throw failure(about.code, `${about.subject} must be a map, not ${describeKind(written)}.`, {
      ...about.place,
      hint: `Its keys are ${Object.keys(schema.properties).join(", ")}.`,
    });
  }
  const { value, mismatches } = checkValue(withoutNulls(written), schema);
  if (mismatches.length > 0) throw new KombustionError(describeMismatches(mismatches, written, about));
  const isOpen = (key: string): boolean => (schema.properties as Record<string, unknown>)[key] === true;
  return toJson(new Map([...(value as Mapping)].filter(([key]) => !isOpen(key)))) as ValueOf<Shape>;
}

/** `path`, if it is absolute, or else that path in `folder`. */
export const pathIn = (folder: string, path: string): string => (isAbsolute(path) ? path : join(folder, path));
