import { isContainer, isMapping, type Value } from "../../documents/value.js";
import { writeCompactJson } from "../../documents/write-json.js";

// Unquoted, a name that starts with _ or # would be hidden or a definition.
const PLAIN_LABEL = /^[A-Za-z][A-Za-z0-9_]*$/;
const KEYWORDS = ["package", "import", "for", "in", "if", "let", "true", "false", "null"];

/** Data as a CUE literal. JSON is valid CUE, once byte order marks and lone surrogates are escaped. */
export function cueLiteral(value: Value): string {
  return writeCompactJson(value)
    .replaceAll("\ufeff", "\\ufeff")
    .replace(/\\\\|\\ud[89a-f][\da-f]{2}/g, (escaped) => (escaped === "\\\\" ? escaped : "\\ufffd"));
}

/** Data laid out for people, as the fields of a file. */
export function writeCue(value: Value): string {
  return isMapping(value) ? Array.from(value, ([key, item]) => field(key, item, "")).join("\n") : laidOut(value, "");
}

function field(key: string, value: Value, indent: string): string {
  return `${PLAIN_LABEL.test(key) && !KEYWORDS.includes(key) ? key : cueLiteral(key)}: ${laidOut(value, indent)}`;
}

function laidOut(value: Value, indent: string): string {
  if (!isContainer(value) || [...value.values()].length === 0) return cueLiteral(value);
  const inner = `${indent}\t`;
  if (isMapping(value))
    return `{\n${Array.from(value, ([key, item]) => `${inner}${field(key, item, inner)}\n`).join("")}${indent}}`;
  if (!value.some(isContainer)) return `[${value.map(cueLiteral).join(", ")}]`;
  return `[\n${value.map((item) => `${inner}${laidOut(item, inner)},\n`).join("")}${indent}]`;
}
