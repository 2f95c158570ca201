import { numberWithSpelling } from "../../documents/numbers.js";
import { type Mapping, type Scalar, Sensitive, type Value } from "../../documents/value.js";
import { type Cursor, NAME_CHARACTER, SPACE } from "./cursor.js";

const WORD = String.raw`(?:true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?)`;
const WHOLE_WORD = new RegExp(`^${WORD}$`);
const LITERAL_WORD = new RegExp(`${WORD}(?!${NAME_CHARACTER}|[./])`, "y");
// A bracket also starts a path, as in [my key] and [0].name.
const LIST_START = new RegExp(String.raw`\[\s*(?:["'[\]{\0]|${WORD}\s*(?:,|\](?![./])))`, "y");
const AFTER_HOLE = /[ \t\r\n),\]}]|$/y;
const PLAIN_RUN = /[^"'\\\0]*/y;
const ESCAPE = /\\(?:["'\\/bfnrt]|u[0-9a-fA-F]{4})/y;
const JSON_HINT = 'Write lists and maps as JSON, such as [1, "a"] or {"a": 1}, with no variables inside.';

function wordValue(word: string): Scalar {
  if (word === "null") return null;
  return word === "true" || word === "false" ? word === "true" : numberWithSpelling(word, word);
}

/** A JSON value, in which text may also have single quotes. Undefined if something else is next. */
export function parseLiteral(cursor: Cursor): Value | undefined {
  const { hole } = cursor;
  if (hole !== undefined) {
    cursor.offset++;
    if (!cursor.sees(AFTER_HOLE)) throw cursor.misplacedHole();
    const value = WHOLE_WORD.test(hole.text) ? wordValue(hole.text) : hole.text;
    return hole.sensitive ? new Sensitive(value) : value;
  }
  if (cursor.sees(LIST_START)) return cursor.nested(() => parseList(cursor));
  if (cursor.sees("{")) return cursor.nested(() => parseMap(cursor));
  const word = cursor.take(LITERAL_WORD);
  return word === undefined ? parseString(cursor) : wordValue(word);
}

export function parseString(cursor: Cursor): string | Sensitive<string> | undefined {
  const start = cursor.offset;
  const quote = cursor.take('"') ?? cursor.take("'");
  if (quote === undefined) return undefined;
  let content = "";
  let sensitive = false;
  for (;;) {
    content += cursor.take(PLAIN_RUN);
    if (cursor.take(quote)) return sensitive ? new Sensitive(content) : content;
    if (cursor.atEnd) throw cursor.error("This quoted text is never closed.", `End it with ${quote}.`, start);
    if (cursor.sees("\\")) {
      content += parseEscape(cursor);
      continue;
    }
    const { hole } = cursor;
    content += hole?.text ?? cursor.text.charAt(cursor.offset);
    sensitive ||= hole?.sensitive === true;
    cursor.offset++;
  }
}

function parseEscape(cursor: Cursor): string {
  const sequence = cursor.take(ESCAPE);
  if (sequence === undefined) throw cursor.error("This is not one of JSON's escapes.", "Write \\\\ for a backslash.");
  return sequence === "\\'" ? "'" : JSON.parse(`"${sequence}"`);
}

function parseMembers(cursor: Cursor, close: string, parseMember: () => void): void {
  cursor.offset++;
  if (cursor.next(close)) return;
  do parseMember();
  while (cursor.next(","));
  if (!cursor.next(close)) throw cursor.expected(`a comma or ${close}`, JSON_HINT);
}

function parseItem(cursor: Cursor): Value {
  cursor.take(SPACE);
  const item = parseLiteral(cursor);
  if (item === undefined) throw cursor.expected("a JSON value", JSON_HINT);
  return item;
}

function parseList(cursor: Cursor): Value {
  const list: Value[] = [];
  parseMembers(cursor, "]", () => list.push(parseItem(cursor)));
  return list;
}

function parseMap(cursor: Cursor): Value {
  const map: Mapping = new Map();
  let hasSensitiveKey = false;
  parseMembers(cursor, "}", () => {
    cursor.take(SPACE);
    const key = parseString(cursor);
    if (key === undefined || !cursor.next(":")) throw cursor.expected("a quoted key and a colon", JSON_HINT);
    hasSensitiveKey ||= typeof key !== "string";
    map.set(typeof key === "string" ? key : key.unwrap(), parseItem(cursor));
  });
  return hasSensitiveKey ? new Sensitive(map) : map;
}
