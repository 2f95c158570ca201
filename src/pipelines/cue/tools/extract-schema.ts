import { failure } from "../../../diagnostics/diagnostic.js";
import type { Report } from "../../../diagnostics/report.js";
import type { SourceText } from "../../../diagnostics/source-text.js";
import { kubernetesDialect } from "../../../documents/kubernetes-dialect.js";
import { readDocuments } from "../../../documents/read.js";
import { child, childMapping, isMapping, type Mapping, mapping, type Value } from "../../../documents/value.js";
import { writeCompactJson } from "../../../documents/write-json.js";
import { placeOfObject } from "../../crossplane/objects.js";
import type { Cue } from "../program.js";
import { GENERATED } from "./generated-file.js";

/** A CUE definition for each version of a CRD or XRD. They are converted together, so they share one list of imports. */
export async function extractSchema(cue: Cue, source: SourceText, report: Report): Promise<string> {
  const [definition, second] = readDocuments(source, kubernetesDialect, report);
  if (!isMapping(definition) || second !== undefined) {
    throw failure("bad-object", "The input must be one CRD or XRD.", {
      ...placeOfObject(second, source.file),
      hint: "Give one object, as YAML or JSON, in --file or on stdin.",
    });
  }
  const document = mapping({
    openapi: "3.0.0",
    info: mapping({ title: GENERATED, version: "0.1.0" }),
    components: mapping({ schemas: schemasOf(definition, source.file, report) }),
  });
  const { out, complaint } = await cue.isolated(
    ["import", "--outfile=-", "openapi+json:", "-"],
    writeCompactJson(document),
  );
  if (complaint === undefined) return out;
  // Its positions are in the document above, which the user never sees.
  throw failure("cue", `Cannot convert the schema: ${complaint.replace(/:?\n {4}\S*:\d+:\d+$/gm, "")}`, {
    file: source.file,
    hint: "Check that each openAPIV3Schema is valid OpenAPI 3.0.",
  });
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
