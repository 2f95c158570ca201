import { failure, KombustionError } from "../../../diagnostics/diagnostic.js";
import { Report } from "../../../diagnostics/report.js";
import { SourceText } from "../../../diagnostics/source-text.js";
import { suggest } from "../../../diagnostics/suggest.js";
import { kubernetesDialect } from "../../../documents/kubernetes-dialect.js";
import { readDocuments } from "../../../documents/read.js";
import { placeOf } from "../../../documents/spans.js";
import {
  child,
  childMapping,
  formatPath,
  isContainer,
  isMapping,
  type Mapping,
  mapping,
  type Path,
  type Value,
} from "../../../documents/value.js";
import { writeJson } from "../../../documents/write-json.js";
import { placeOfObject } from "../../crossplane/objects.js";
import { warningDialect } from "../../crossplane/values.js";
import type { Cue } from "../program.js";
import { GENERATED } from "./generated-file.js";

const TYPES = ["array", "boolean", "integer", "number", "object", "string"];

/** A CUE definition for each version of a CRD or XRD. They are converted together, so they share one list of imports. */
export async function extractSchema(cue: Cue, source: SourceText, report: Report): Promise<string> {
  const [definition, second] = readDocuments(source, warningDialect, report);
  if (!isMapping(definition) || second !== undefined) {
    throw failure("bad-object", "The input must be one CRD or XRD.", {
      ...placeOfObject(second, source.file),
      hint: "Give one object, as YAML or JSON, in --file or on stdin.",
    });
  }
  const schemas = schemasOf(definition, source.file, report);
  // With an info, cue would add a field of that name to the user's package.
  const json = writeJson(mapping({ openapi: "3.0.0", components: mapping({ schemas }) }));
  const { out, errorOutput } = await cue.isolated(["import", "--outfile=-", "openapi+json:", "-"], json);
  if (errorOutput === undefined) return `// ${GENERATED}\n\n${out}`;
  // cue's positions are in the generated JSON, which the user never sees, so they are mapped back to paths.
  const written = readDocuments(new SourceText("", json), kubernetesDialect, new Report())[0];
  throw new KombustionError(
    errorOutput.split(/\n(?=\S)/).map((error) => {
      const [, line = 0] = /^ +-:(\d+):\d+$/m.exec(error) ?? [];
      const path = pathAtLine(written, Number(line)).slice(2);
      const cause = error.replace(/:?\n {4}\S*:\d+:\d+$/gm, "");
      const [, type] = /^unknown type "(.*)"/.exec(cause) ?? [];
      return {
        severity: "error",
        code: "cue",
        message: `Cannot convert ${formatPath(path) || "the schema"}: ${cause}`,
        file: source.file,
        ...placeOf(schemas, path, "value"),
        hint: type === undefined ? "Check that each openAPIV3Schema is valid OpenAPI 3.0." : suggest(type, TYPES),
      };
    }),
  );
}

function pathAtLine(value: Value | undefined, line: number): Path {
  if (!isContainer(value)) return [];
  const key = [...value.keys()].findLast((one) => (placeOf(value, [one]).line ?? line + 1) <= line);
  return key === undefined ? [] : [key, ...pathAtLine(child(value, key), line)];
}

function schemasOf(definition: Mapping, file: string, report: Report): Mapping {
  const spec = childMapping(definition, "spec");
  const kind = child(spec.get("names"), "kind");
  const versions = spec.get("versions");
  function refuse(at: Value, fault: string, hint: string): never {
    throw failure("bad-object", fault, { ...placeOfObject(at, file), hint });
  }
  if (!Array.isArray(versions) || versions.length === 0)
    refuse(
      definition,
      "The object has no versions under spec.versions.",
      "Give a CRD or an XRD of API version v1 or later.",
    );
  if (typeof kind !== "string") refuse(spec, "The object has no kind under spec.names.", "Add spec.names.kind.");
  const schemas: Mapping = new Map();
  for (const version of versions) {
    const name = child(version, "name");
    if (typeof name !== "string") refuse(version, "This version has no name.", "Add one, such as v1alpha1.");
    const schema = child(child(version, "schema"), "openAPIV3Schema");
    if (isMapping(schema)) schemas.set(`${kind}${name.charAt(0).toUpperCase()}${name.slice(1)}`, schema);
    else report.warn("no-schema", `The version ${name} has no schema, and is left out.`, placeOfObject(version, file));
  }
  if (schemas.size === 0) refuse(spec, "No version has a schema.", "Put one under a version's schema.openAPIV3Schema.");
  return schemas;
}
