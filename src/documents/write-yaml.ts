import { parseYamlNumber } from "./numbers.js";
import { type Container, hasEntries, isContainer, isMapping, Numeral, type Value } from "./value.js";

// Text stays unquoted only if every YAML version, and CloudFormation, reads it back as the same text.
const PLAIN = /^[A-Za-z_/$][A-Za-z0-9_/$.:@*+=,()'{}!?<>[\]%^~;|& -]*$/;
const NOT_PLAIN = /[: ]$|: |\{\{|^(y|n|yes|no|on|off|true|false|null|e[-+]?[0-9]+|_[0-9_.]*)$/i;

// Beyond what JSON escapes: YAML 1.1's other line breaks, and what YAML does not count as printable.
const ESCAPED = /[\x7f-\x9f\u2028\u2029\ufdd0-\ufdef\ufeff\ufffe\uffff]/g;
const UNFIT_FOR_BLOCK = /^\s|[ \t]\n|[ \t]$|\n\n$|(?![\n\t])[\p{Cc}\p{Cs}\u2028\u2029\ufdd0-\ufdef\ufeff\ufffe\uffff]/u;

// YAML allows an implicit key 1,024 characters.
const LONGEST_IMPLICIT_KEY = 1000;

/**
 * Block-style YAML with no aliases, no folded lines and each number's own spelling. The `yaml` package's writer
 * takes ten times as long, and quotes for one YAML version at a time.
 */
export function writeYaml(value: Value): string {
  return hasEntries(value) ? writeEntries(value, "", "") : `${writeLeaf(value, "  ")}\n`;
}

/** `lead` stands in for the indent of the first line, which may follow a list's dash. */
function writeEntries(container: Container, indent: string, lead: string): string {
  const inner = `${indent}  `;
  let text = "";
  container.forEach((item: Value, key: string | number) => {
    const start = text === "" ? lead : indent;
    if (typeof key === "number") {
      text += hasEntries(item) ? writeEntries(item, inner, `${start}- `) : `${start}- ${writeLeaf(item, inner)}\n`;
      return;
    }
    const name = writeInline(key);
    text += name.length > LONGEST_IMPLICIT_KEY ? `${start}? ${name}\n${indent}:` : `${start}${name}:`;
    text += hasEntries(item) ? `\n${writeEntries(item, inner, inner)}` : ` ${writeLeaf(item, inner)}\n`;
  });
  return text;
}

function writeLeaf(value: Value, indent: string): string {
  if (typeof value === "string") {
    return value.includes("\n") && !UNFIT_FOR_BLOCK.test(value) ? writeBlock(value, indent) : writeInline(value);
  }
  // A YAML 1.1 float needs a dot and a signed exponent. Other spellings keep their type through a tag.
  if (value instanceof Numeral) return parseYamlNumber(value.text) === undefined ? `!!float ${value.text}` : value.text;
  if (typeof value === "number") return String(value).replace(/^(-?[0-9]+)e/, "$1.0e");
  if (isContainer(value)) return isMapping(value) ? "{}" : "[]";
  return String(value);
}

/** `text` as a YAML scalar on one line. It is valid outside brackets only. */
export function writeInline(text: string): string {
  if (PLAIN.test(text) && !NOT_PLAIN.test(text)) return text;
  return JSON.stringify(text).replace(ESCAPED, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

function writeBlock(text: string, indent: string): string {
  const endsLine = text.endsWith("\n");
  const lines = (endsLine ? text.slice(0, -1) : text).replace(/^(?=.)/gm, indent);
  return `${endsLine ? "|" : "|-"}\n${lines}`;
}
