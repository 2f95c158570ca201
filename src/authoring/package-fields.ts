import { join } from "node:path";
import { Report } from "../diagnostics/report.js";
import { cloudFormationDialect } from "../documents/cloudformation-dialect.js";
import { readSource } from "../documents/files.js";
import { readDocument } from "../documents/read.js";
import { placeOf } from "../documents/spans.js";
import { child, toJson } from "../documents/value.js";
import { API_VERSION } from "../host/packages/limits.js";
import { EXACT_VERSION } from "../host/packages/open.js";
import { isNpmName } from "../host/sources/names.js";

// Scripts and dependencies are left out: the bundle needs neither, and npm would act on them.
const PUBLISHED_FIELDS = [
  "name",
  "version",
  "private",
  "description",
  "keywords",
  "license",
  "author",
  "contributors",
  "homepage",
  "bugs",
  "funding",
  "repository",
  "publishConfig",
];

/** The fields of a plugin folder's package.json that go into its archive. */
export function readPackageFields(directory: string, folder: string): Record<string, unknown> {
  const report = new Report();
  const file = join(folder, "package.json");
  const fields = readDocument(readSource(directory, file), cloudFormationDialect, report);
  const refuse = (path: string[], message: string, hint: string): void =>
    report.error("package-json", message, { file, ...placeOf(fields, path, "value"), hint });
  const [name, version] = [child(fields, "name"), child(fields, "version")];
  const apiVersion = child(child(fields, "kombustion"), "apiVersion") ?? API_VERSION;
  if (typeof name !== "string" || !isNpmName(name)) {
    refuse(["name"], "A plugin's package.json needs an npm name.", 'Set "name", as in "@acme/queue".');
  }
  if (typeof version !== "string" || !EXACT_VERSION.test(version)) {
    refuse(["version"], "A plugin's package.json needs a SemVer version.", 'Set "version", as in "1.0.0".');
  }
  if (apiVersion !== API_VERSION) {
    const hint = "Upgrade kombustion, or correct the number.";
    refuse(["kombustion", "apiVersion"], `This release packs only plugin apiVersion ${API_VERSION}.`, hint);
  }
  report.throwIfFailed();
  const present = PUBLISHED_FIELDS.filter((field) => child(fields, field) !== undefined);
  return Object.fromEntries(present.map((field) => [field, toJson(child(fields, field) ?? null)]));
}
