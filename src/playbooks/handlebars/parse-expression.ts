import { type Cursor, NAME, NAME_CHARACTER, SPACE } from "./cursor.js";
import { HELPERS, isBlockHelper } from "./helpers.js";
import { parseLiteral } from "./parse-literal.js";
import type { CallExpression, Expression, HelperArguments, PathExpression } from "./syntax.js";

const ARGUMENTS_END = /[)}~]|as\s*\||$/y;
const HASH_KEY = new RegExp(`${NAME_CHARACTER}+(?=${SPACE.source}=)`, "y");
const WHOLE_NAME = new RegExp(`^${NAME_CHARACTER}+$`);
const ROOT = new RegExp(`@root(?!${NAME_CHARACTER})`, "y");
const UP = /\.\.(?:[./]|(?=[\s)}~]|$))/y;
const LONE_DOT = /\.(?=[\s)}~]|$)/y;
const CURRENT = /\.\/|this[./]/y;
const FILTER = /\|(?!\|)/y;
const SEPARATOR = /[./]/y;
const BRACKETED_CHARACTERS = /[^\]\0]*/y;
const VALUE_HINT = 'Write a variable, a literal or a call, such as (eq name "web"). For literal braces, write \\{{.';

export function parsePath(cursor: Cursor): PathExpression {
  const { offset } = cursor;
  cursor.take(CURRENT);
  let base: PathExpression["base"] = cursor.take(ROOT) ? "root" : cursor.take("@") ? "loop" : "context";
  let ups = 0;
  while (base !== "root" && cursor.take(UP)) ups++;
  if (ups > 0 && cursor.take("@")) base = "loop";
  const isWholeContext = base === "context" && (ups > 0 ? cursor.sees(/[\s)}~]|$/y) : cursor.take(LONE_DOT));
  const segments: string[] = [];
  if (base === "root" ? cursor.take(SEPARATOR) : !isWholeContext) {
    do {
      const name = cursor.take(NAME);
      if (name !== "this") segments.push(name ?? parseBracketed(cursor));
    } while (cursor.take(SEPARATOR));
  }
  const text = cursor.text.slice(offset, cursor.offset);
  if (cursor.sees("[") && !HELPERS.has(text)) {
    const hint = "Write a.b or a.[b c] for a fixed key, and (lookup a name) for a key that is in a variable.";
    throw cursor.error("A [ cannot follow a name directly.", hint);
  }
  return { kind: "path", offset, base, ups, segments, text, interpolated: cursor.isInterpolatedSince(offset) };
}

export function parseBracketed(cursor: Cursor): string {
  if (!cursor.take("[")) throw cursor.expected("a name or a value", VALUE_HINT);
  const name = cursor.take(BRACKETED_CHARACTERS) ?? "";
  if (!cursor.take("]")) throw cursor.expected("]", "Close the bracket, as in map.[my key].");
  return name;
}

export function isBareName(expression: Expression): expression is PathExpression {
  return expression.kind === "path" && WHOLE_NAME.test(expression.text);
}

function parseOperand(cursor: Cursor): Expression {
  const { offset } = cursor;
  if (cursor.take("(")) return cursor.nested(() => parseSubexpression(cursor));
  const value = parseLiteral(cursor);
  if (value === undefined) return parsePath(cursor);
  return { kind: "literal", offset, value, interpolated: cursor.isInterpolatedSince(offset) };
}

export function parseArgument(cursor: Cursor): Expression {
  cursor.take(SPACE);
  const argument = parseOperand(cursor);
  if (cursor.hole !== undefined) throw cursor.misplacedHole();
  return argument;
}

export function parseArguments(cursor: Cursor): HelperArguments {
  const args: Expression[] = [];
  const hash = new Map<string, Expression>();
  for (cursor.take(SPACE); !cursor.sees(ARGUMENTS_END); cursor.take(SPACE)) {
    if (cursor.sees(FILTER)) {
      const hint = "Put the helper first: x | default(1) is written default x 1, and x | trim is written trim x.";
      throw cursor.error("There are no filters.", hint);
    }
    const key = cursor.take(HASH_KEY);
    if (key !== undefined && cursor.next("=")) hash.set(key, parseArgument(cursor));
    else args.push(parseArgument(cursor));
  }
  return { args, hash };
}

function parseSubexpression(cursor: Cursor): Expression {
  const inner = applied(cursor, parseArgument(cursor), parseArguments(cursor));
  if (!cursor.take(")")) throw cursor.expected(")", "Close each ( with a ).");
  return isBareName(inner) ? callTo(cursor, inner, { args: [], hash: new Map() }) : inner;
}

/** `head` alone, or a call to it if arguments follow. */
export function applied(cursor: Cursor, head: Expression, rest: HelperArguments): Expression {
  if (rest.args.length === 0 && rest.hash.size === 0) return head;
  if (isBareName(head)) return callTo(cursor, head, rest);
  const hint = 'Put the name first, as in (eq name "web").';
  throw cursor.error("Arguments follow this, but it is not the name of a helper or a function.", hint, head.offset);
}

export function callTo(
  cursor: Cursor,
  { text: name, offset }: PathExpression,
  { args, hash }: HelperArguments,
): CallExpression {
  if (isBlockHelper(name)) {
    throw cursor.error(`${name} only works as a block.`, `Write {{#${name} …}} … {{/${name}}}.`, offset);
  }
  const helper = HELPERS.get(name);
  const isDataLookup = name === "lookup" && args[0]?.kind === "literal" && typeof args[0].value === "string";
  const type = isDataLookup || name === "is_a" ? (args[1] ?? hash.get("value_type")) : undefined;
  if (helper === undefined || type !== undefined) cursor.functions.push({ name, offset, type });
  if (helper !== undefined && (args.length < helper.minArgs || args.length > helper.maxArgs)) {
    const wanted = `${helper.minArgs === helper.maxArgs ? "" : "at least "}${helper.minArgs}`;
    const message = `${name} takes ${wanted} argument${helper.minArgs === 1 ? "" : "s"}, not ${args.length}.`;
    throw cursor.error(message, `Write (${name} ${helper.usage}), with parentheses around each inner call.`, offset);
  }
  return { kind: "call", offset, name, args, hash };
}
