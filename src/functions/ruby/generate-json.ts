import { isContainer, isMapping, Numeral, type Value } from "../../documents/value.js";
import { CallError } from "../call-error.js";
import { BoundedText } from "../result-size.js";
import { losslessJson } from "./numbers.js";
import { rubyText } from "./text.js";

/** The options of Ruby's JSON generator, under its names. */
export interface JsonLayout {
  readonly indent: string;
  /** After a colon. */
  readonly space: string;
  readonly space_before: string;
  readonly object_nl: string;
  readonly array_nl: string;
  /** No limit unless above 0. */
  readonly max_nesting: number;
}

export const COMPACT: JsonLayout = {
  indent: "",
  space: "",
  space_before: "",
  object_nl: "",
  array_nl: "",
  max_nesting: 0,
};
export const PRETTY: JsonLayout = { ...COMPACT, indent: "  ", space: " ", object_nl: "\n", array_nl: "\n" };

export function generateJson(root: Value, layout: JsonLayout): string {
  const json = new BoundedText();
  const write = (value: Value, depth: number): void => {
    if (!isContainer(value)) {
      json.add(
        value instanceof Numeral
          ? losslessJson(value)
          : typeof value === "number"
            ? rubyText(value)
            : JSON.stringify(value),
      );
      return;
    }
    if (layout.max_nesting > 0 && depth >= layout.max_nesting) {
      throw new CallError("the value is nested deeper than max_nesting allows");
    }
    const [opener, closer, newline] = isMapping(value) ? ["{", "}", layout.object_nl] : ["[", "]", layout.array_nl];
    // Ruby breaks the line inside an empty map too, and leaves a blank line inside an empty list.
    json.add(isMapping(value) && value.size === 0 ? opener : opener + newline);
    let isFirst = true;
    value.forEach((item: Value, key: string | number) => {
      if (!isFirst) json.add(`,${newline}`);
      json.add(layout.indent, depth + 1);
      if (typeof key === "string") json.add(`${JSON.stringify(key)}${layout.space_before}:${layout.space}`);
      write(item, depth + 1);
      isFirst = false;
    });
    json.add(newline);
    json.add(layout.indent, depth);
    json.add(closer);
  };
  write(root, 0);
  return json.text;
}
