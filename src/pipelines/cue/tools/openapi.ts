import type { Report } from "../../../diagnostics/report.js";
import { SourceText } from "../../../diagnostics/source-text.js";
import { cloudFormationDialect } from "../../../documents/cloudformation-dialect.js";
import { readDocument } from "../../../documents/read.js";
import { rewriteEntries } from "../../../documents/rewrite.js";
import { childMapping, type Mapping, mapping } from "../../../documents/value.js";
import { writeCue } from "../write.js";
import { expandSchemas } from "./expand-schemas.js";
import { GENERATED } from "./generated-file.js";
import type { CuePackage } from "./package.js";
import { structural } from "./structural.js";

const TO_OPENAPI = ["def", "--out=openapi"];

const LABEL = String.raw`(?:[\p{L}\p{Nd}_$#]+|"[^"\n]*")[?!]?`;
const LONG_STRING = String.raw`("""|''')[\s\S]*?\n\t*\1`;
const REFERENCE = String.raw`[\w$.]*#[\w$.#]+ *(?:$|@|//)`;
const NESTED_FIELD = String.raw`(?:${LABEL}|\[.*\]): `;
// Strings come first, so that nothing inside one is taken for a field.
const COMMENTED_FIELD = new RegExp(
  String.raw`${LONG_STRING}|^\t*//.*(?=\n(\t*${LABEL}): +(?:${REFERENCE}|${NESTED_FIELD}))|//.*`,
  "gmu",
);

/** The package's definitions as an OpenAPI document, written in CUE. */
export async function generateOpenApi(source: CuePackage, report: Report): Promise<string> {
  // This dialect keeps every digit of a number, such as the bounds of an int64.
  const document = readDocument(
    new SourceText("cue's output", await convert(source, report)),
    cloudFormationDialect,
    report,
  );
  const expanded = expandSchemas(childMapping(childMapping(document, "components"), "schemas"));
  const schemas = rewriteEntries(expanded, (schema) => structural(schema as Mapping));
  if (schemas.size === 0)
    report.warn("no-definitions", `${source.folder} has no definitions, so there are no schemas.`, {
      hint: "The name of a definition starts with #.",
    });
  const info = mapping({ description: GENERATED, title: "XRD schemas", version: "0.1.0" });
  return `${writeCue(mapping({ openapi: "3.0.0", info, paths: new Map(), components: mapping({ schemas }) }))}\n`;
}

/** Imports are inlined first, since cue would take an imported definition and a local one of the same name for one. */
async function convert(source: CuePackage, report: Report): Promise<string> {
  const { out, errorOutput } = await source.runOn(keepingComments(await source.asOneFile()), TO_OPENAPI);
  if (errorOutput === undefined) return out;
  // Converting the package directly either reports the user's error at its place, or works around a bug in cue's
  // inlining.
  const direct = await source.output(
    TO_OPENAPI,
    `Cannot describe ${source.folder} in OpenAPI`,
    "Keep only definitions in this package, and only constraints that OpenAPI has.",
  );
  report.warn("not-inlined", `cue cannot make one file of ${source.folder}, so some descriptions may be missing.`, {
    hint: "Check the schemas, above all where an imported definition has the name of another.",
  });
  return direct;
}

/**
 * cue drops the comment of `a: #B`, and gives that of `a: b: int` to `b`. It stays with `a` if it is above `a: _`, which
 * means nothing.
 */
function keepingComments(text: string): string {
  return text.replace(COMMENTED_FIELD, (all, _quotes, label) => (label ? `${all}\n${label}: _` : all));
}
