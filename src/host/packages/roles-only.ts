import { join } from "node:path";
import { failure } from "../../diagnostics/diagnostic.js";
import { Report } from "../../diagnostics/report.js";
import { SourceText } from "../../diagnostics/source-text.js";
import { cloudFormationDialect } from "../../documents/cloudformation-dialect.js";
import { readSource } from "../../documents/files.js";
import { readDocument } from "../../documents/read.js";
import { child } from "../../documents/value.js";
import { TYPE_NAME } from "../prefixes.js";
import type { LocalSource } from "./local-source.js";

/**
 * The code of a package that has only roles. With it the package is a plugin like any other, also to a release that
 * knows nothing of roles.
 */
export function rolesOnlyCode({ root, shownRoot }: LocalSource): string {
  const file = `${shownRoot}package.json`;
  const source = new SourceText(file, readSource(root, join(root, "package.json")).text);
  const fields = readDocument(source, cloudFormationDialect, new Report());
  const [prefix, description] = [child(child(fields, "kombustion"), "prefix"), child(fields, "description")];
  if (typeof prefix !== "string" || !new RegExp(TYPE_NAME).test(prefix)) {
    throw failure("package-json", "A plugin with roles and no src/index.ts needs a prefix in its package.json.", {
      file,
      hint: 'Set "kombustion": {"prefix": "Acme"}, for roles such as acme::web.',
    });
  }
  return `export default ${JSON.stringify({ prefix, ...(typeof description === "string" && { description }) })};\n`;
}
