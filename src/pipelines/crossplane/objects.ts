import { readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { failure, type Place } from "../../diagnostics/diagnostic.js";
import type { Report } from "../../diagnostics/report.js";
import { readSource } from "../../documents/files.js";
import { readDocuments } from "../../documents/read.js";
import { placeOf } from "../../documents/spans.js";
import { child, isMapping, type Mapping, type Value } from "../../documents/value.js";
import { asDoubles, warningDialect } from "./values.js";

/** The documents of a file, or of the files in a folder. What came from a cluster may hold Secrets, so no error shows its lines. */
export function readYamlStream(directory: string, path: string, report: Report, { secret = false } = {}): Value[] {
  const isFolder = statSync(resolve(directory, path), { throwIfNoEntry: false })?.isDirectory();
  const names = isFolder
    ? readdirSync(resolve(directory, path)).filter((name) => /\.(ya?ml|json)$/.test(name))
    : undefined;
  const files = names?.sort().map((name) => join(path, name)) ?? [path];
  return files.flatMap((file) =>
    readDocuments(readSource(directory, file, { secret }), warningDialect, report).map((document) =>
      asDoubles(document, report),
    ),
  );
}

/** Kubernetes objects, with each List that `kubectl get` prints replaced by its items. */
export function asObjects(documents: readonly Value[], file: string): Mapping[] {
  return documents.flatMap((document) => {
    const items = Array.isArray(document)
      ? document
      : String(child(document, "kind")).endsWith("List")
        ? child(document, "items")
        : undefined;
    if (Array.isArray(items)) return asObjects(items, file);
    if (isMapping(document) && ["apiVersion", "kind"].every((key) => typeof document.get(key) === "string"))
      return [document];
    throw failure("bad-object", "This is not a Kubernetes object: it needs apiVersion and kind.", {
      ...placeOfObject(document, file),
      hint: "Separate objects with a line of ---.",
    });
  });
}

export function readOneObject(directory: string, file: string, what: string, report: Report): Mapping {
  const [object, second] = asObjects(readYamlStream(directory, file, report), file);
  if (object === undefined) {
    throw failure("bad-object", `The file is empty, and must hold ${what}.`, {
      file,
      hint: "Check that it was saved, and that this is the file you meant.",
    });
  }
  if (second === undefined) return object;
  throw failure("bad-object", `The file must hold one object, ${what}.`, {
    ...placeOfObject(second, file),
    hint: "Give each a file of its own.",
  });
}

export function placeOfObject(object: Value | undefined, file: string): Place {
  return { file, ...(isMapping(object) && placeOf(object, [...object.keys()].slice(0, 1))) };
}
