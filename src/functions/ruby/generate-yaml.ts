import { type Container, hasEntries, isMapping, type Scalar, type Value } from "../../documents/value.js";
import { BoundedText } from "../result-size.js";
import { characterCount } from "./text.js";
import { yamlScalar } from "./yaml-scalars.js";

interface YamlLayout {
  readonly indentation: number;
  /** Past this column, a line is folded at its next space. */
  readonly width: number;
}

const LONGEST_SIMPLE_KEY = 128;

/** One YAML document, laid out as Ruby's Psych does: it starts with ---, and a list is not indented under its key. */
export function generateYaml(root: Value, layout: YamlLayout): string {
  const { indentation } = layout;
  const yaml = new BoundedText();
  // If the last block of text keeps its trailing blank lines, the end of the document is marked.
  let marksEnd = false;

  /** Ends a line that has reached `column`. */
  const writeLeaf = (value: Value, column: number, indent: number): void => {
    const empty = isMapping(value) ? "{}" : Array.isArray(value) ? "[]" : undefined;
    const text = empty ?? yamlScalar(value as Scalar, { ...layout, column: column + 1, indent });
    if (text.startsWith("|")) marksEnd = /^\|\d?\+/.test(text);
    yaml.add(text === "" ? "\n" : ` ${text}\n`);
  };

  /** What follows a -, ? or : at the start of a line. A list or map begins on the same line. */
  const writeMarked = (mark: string, value: Value, indent: number): void => {
    yaml.add(mark);
    if (hasEntries(value)) writeEntries(value, indent + indentation, indentation - 1);
    else writeLeaf(value, indent + 1, indent + indentation);
  };

  const writePair = (key: string, value: Value, indent: number): void => {
    if (/[\n\r\x85\u2028\u2029]/.test(key) || Buffer.byteLength(key) > LONGEST_SIMPLE_KEY) {
      writeMarked("?", key, indent);
      yaml.add(" ", indent);
      writeMarked(":", value, indent);
      return;
    }
    const name = `${yamlScalar(key, { indentation, width: Infinity, column: indent, indent })}:`;
    yaml.add(hasEntries(value) ? `${name}\n` : name);
    if (hasEntries(value)) writeEntries(value, isMapping(value) ? indent + indentation : indent);
    else writeLeaf(value, indent + characterCount(name), indent + indentation);
  };

  const writeEntries = (container: Container, indent: number, firstIndent = indent): void => {
    let spaces = firstIndent;
    container.forEach((item: Value, key: string | number) => {
      yaml.add(" ", spaces);
      spaces = indent;
      if (typeof key === "string") writePair(key, item, indent);
      else writeMarked("-", item, indent);
    });
  };

  yaml.add(hasEntries(root) ? "---\n" : "---");
  if (hasEntries(root)) writeEntries(root, 0);
  else writeLeaf(root, 3, indentation);
  if (marksEnd) yaml.add("...\n");
  return yaml.text;
}
