import { isContainer, isMapping, Numeral, type Value } from "./value.js";

/** Indented JSON that keeps key order and the digits of every number. */
export function writeJson(value: Value): string {
  return `${write(value, "\n")}\n`;
}

/** Like `writeJson`, on one line and with no spaces. */
export function writeCompactJson(value: Value): string {
  return write(value, "");
}

function write(value: Value, lineStart: string): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (!isContainer(value)) return value instanceof Numeral ? value.json : value.toJSON();
  const inner = lineStart && `${lineStart}  `;
  let body = "";
  value.forEach((item: Value, key: string | number) => {
    body += `${body === "" ? "" : ","}${inner}${typeof key === "string" ? `${JSON.stringify(key)}:${lineStart && " "}` : ""}`;
    body += write(item, inner);
  });
  if (body !== "") body += lineStart;
  return isMapping(value) ? `{${body}}` : `[${body}]`;
}
