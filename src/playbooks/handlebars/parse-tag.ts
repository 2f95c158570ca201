import { type Cursor, NAME, NAME_CHARACTER, SPACE } from "./cursor.js";
import { isBlockHelper } from "./helpers.js";
import {
  applied,
  callTo,
  isBareName,
  parseArgument,
  parseArguments,
  parseBracketed,
  parsePath,
} from "./parse-expression.js";
import { parseString } from "./parse-literal.js";
import type { Body, Branch, Expression, Include, Print, Statement } from "./syntax.js";
import { blanksBefore } from "./whitespace.js";

const ELSE = new RegExp(String.raw`\^|else(?!${NAME_CHARACTER}|[./])`, "y");
const PARTIAL_NAME = /[\w@$:./\-\u0080-\uffff]+/y;
const PATH_START = new RegExp(String.raw`${NAME_CHARACTER}|\[`, "y");
const PARAMETERS_START = /as\s*\|/y;

type TagContent =
  | { readonly kind: "comment" }
  | { readonly kind: "statement"; readonly statement: Print | Include }
  /** `statement` holds `body`, which the parser fills. A raw block has no statement of its own. */
  | { readonly kind: "open"; readonly name: string; readonly statement?: Statement; readonly body: Body }
  | { readonly kind: "else"; readonly branch: Branch | undefined }
  | { readonly kind: "close"; readonly name: string };

export interface Tag {
  readonly content: TagContent;
  readonly trimsBefore: boolean;
  readonly trimsAfter: boolean;
  /** Whether the tag has four braces. */
  readonly isRaw: boolean;
}

/**
 * Reads from `{{` to the matching `}}`. `lastCommentEnd` is the offset of the last `--}}`, which saves futile searches.
 */
export function parseTag(cursor: Cursor, lastCommentEnd: number): Tag {
  const { offset } = cursor;
  const opening = cursor.take(/\{{2,4}/y) ?? "";
  const trimsBefore = cursor.next("~") !== undefined;
  if (opening === "{{" && cursor.take("!")) return parseComment(cursor, offset, trimsBefore, lastCommentEnd);
  const isRaw = opening === "{{{{";
  let content: TagContent;
  if (isRaw) content = cursor.next("/") ? parseClose(cursor) : parseOpen(cursor, offset);
  else if (opening === "{{{") content = parsePrint(cursor, offset);
  else content = parseContent(cursor, offset, trimsBefore);
  const trimsAfter = cursor.next("~") !== undefined;
  const closing = "}".repeat(opening.length);
  if (cursor.next(closing)) return { content, trimsBefore, trimsAfter, isRaw };
  const hint = `End the tag with ${closing}. For literal braces, write \\{{.`;
  throw cursor.atEnd ? cursor.error("This tag is never closed.", hint, offset) : cursor.expected(closing, hint);
}

function parseComment(cursor: Cursor, offset: number, trimsBefore: boolean, lastCommentEnd: number): Tag {
  const isDashed = cursor.next("--") !== undefined;
  let closer = /\}\}/g;
  if (isDashed && trimsBefore) closer = /--~?\}\}/g;
  else if (isDashed && cursor.offset <= lastCommentEnd) closer = /--\}\}/g;
  closer.lastIndex = cursor.offset;
  if (!closer.test(cursor.text))
    throw cursor.error("This comment is never closed.", `End it with ${isDashed ? "--" : ""}}}.`, offset);
  cursor.offset = closer.lastIndex;
  // Jet takes a closing ~ for part of the comment, and refuses an opening ~. So a comment with an opening ~ can honour
  // both without differing from Jet.
  const trimsAfter = trimsBefore && cursor.text.endsWith("~}}", cursor.offset);
  return { content: { kind: "comment" }, trimsBefore, trimsAfter, isRaw: false };
}

function parseContent(cursor: Cursor, offset: number, trimsBefore: boolean): TagContent {
  if (cursor.next("/")) return parseClose(cursor);
  if (cursor.take(">")) {
    const indent = trimsBefore ? "" : blanksBefore(cursor.text, offset);
    return { kind: "statement", statement: parseInclude(cursor, offset, parsePartialName(cursor), indent) };
  }
  if (cursor.take("#")) return parseOpen(cursor, offset);
  if (cursor.take(ELSE)) {
    const name = cursor.next(NAME);
    return { kind: "else", branch: name === undefined ? undefined : parseBranch(cursor, offset, name) };
  }
  const isBraced = cursor.take("{") !== undefined;
  if (!isBraced) cursor.take("&");
  const print = parsePrint(cursor, offset);
  if (isBraced && !cursor.next("}")) throw cursor.expected("}", "Write {{{ name }}} or {{ name }}.");
  return print;
}

function parsePrint(cursor: Cursor, offset: number): TagContent {
  cursor.take(SPACE);
  // Here 404, true and [0] are names, as they are to Jet.
  const head = cursor.sees(PATH_START) ? parsePath(cursor) : parseArgument(cursor);
  const rest = parseArguments(cursor);
  const expression = applied(cursor, head, rest);
  const mayBeCall = isBareName(expression) && (expression.text === "facts" || expression.text.includes("::"));
  const fallback = mayBeCall ? callTo(cursor, expression, rest) : undefined;
  return { kind: "statement", statement: { kind: "print", offset, expression, fallback } };
}

function parseOpen(cursor: Cursor, offset: number): TagContent {
  const body: Body = [];
  if (cursor.next(">")) {
    const name = parsePartialName(cursor);
    const statement = { ...parseInclude(cursor, offset, name, ""), body };
    if (name.kind === "literal") return { kind: "open", name: String(name.value), statement, body };
    throw cursor.error("A partial block cannot compute its name.", "Write {{#> name}} … {{/name}}.", offset);
  }
  if (cursor.take("*")) {
    if (cursor.next(NAME) !== "inline") {
      throw cursor.error("The only decorator is inline.", 'Write {{#*inline "name"}} … {{/inline}}.', offset);
    }
    const statement: Statement = { kind: "inline", offset, name: parseArgument(cursor), body };
    return { kind: "open", name: "inline", statement, body };
  }
  const name = cursor.take(NAME) ?? "";
  if (name === "raw") return { kind: "open", name, body };
  const branch = parseBranch(cursor, offset, name);
  return { kind: "open", name, statement: { kind: "block", offset, branches: [branch] }, body: branch.body };
}

function parseBranch(cursor: Cursor, offset: number, helper: string): Branch {
  if (!isBlockHelper(helper)) {
    const hint = "Use if, unless, each or with. A call can be the argument, as in {{#if (eq a b)}}.";
    throw cursor.error(helper === "" ? "This block has no name." : `There is no block called ${helper}.`, hint, offset);
  }
  const { args, hash } = parseArguments(cursor);
  const [head, ...rest] = args;
  if (head === undefined) throw cursor.error(`${helper} needs an argument.`, `Write {{#${helper} name}}.`, offset);
  const subject = applied(cursor, head, { args: rest, hash: new Map() });
  const parameters = parseParameters(cursor);
  return { offset, helper, subject, includeZero: hash.get("includeZero"), parameters, body: [] };
}

function parseParameters(cursor: Cursor): string[] {
  if (!cursor.take(PARAMETERS_START)) return [];
  const names = [cursor.next(NAME), cursor.next(NAME)].filter((name) => name !== undefined);
  if (names.length > 0 && cursor.next("|")) return names;
  throw cursor.expected("one or two names and a |", "Write as |item| or as |item key|.");
}

function parsePartialName(cursor: Cursor): Expression {
  cursor.take(SPACE);
  if (cursor.sees("(")) return parseArgument(cursor);
  const { offset } = cursor;
  const value = cursor.take(PARTIAL_NAME) ?? parseString(cursor) ?? parseBracketed(cursor);
  return { kind: "literal", offset, value, interpolated: false };
}

function parseInclude(cursor: Cursor, offset: number, name: Expression, indent: string): Include {
  const { args, hash } = parseArguments(cursor);
  if (args.length <= 1) return { kind: "include", offset, name, context: args[0], hash, indent };
  throw cursor.error(
    "A partial takes one context.",
    "Name the other arguments, as in {{> row item wide=true}}.",
    offset,
  );
}

function parseClose(cursor: Cursor): TagContent {
  const name = parsePartialName(cursor);
  return { kind: "close", name: name.kind === "literal" ? String(name.value) : "" };
}
