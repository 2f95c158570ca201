import { asIntrinsic } from "../documents/intrinsics.js";
import { DOCUMENT_LIMITS } from "../documents/limits.js";
import {
  Deferred,
  isContainer,
  isMapping,
  type Mapping,
  mapping,
  type Scalar,
  scalarText,
  type Value,
} from "../documents/value.js";

/** What stands in for a `${variable}`: another variable, or a value. */
type SubReplacement = { variable: string } | { value: Value };

interface SubPart {
  text: string;
  /** Set where `text` is `${variable}`. */
  variable?: string;
}

/** The text and variable map of an `Fn::Sub` argument, if it is well formed. */
export function readSub(argument: Value): { text: string; variables: Mapping | undefined } | undefined {
  if (typeof argument === "string") return { text: argument, variables: undefined };
  if (!Array.isArray(argument) || argument.length > 2) return undefined;
  const [text, variables] = argument;
  return typeof text === "string" && (variables === undefined || isMapping(variables))
    ? { text, variables }
    : undefined;
}

function split(text: string): SubPart[] {
  const parts: SubPart[] = [];
  let done = 0;
  for (let open = text.indexOf("${"); open !== -1; open = text.indexOf("${", open + 2)) {
    if (open < done || text[open + 2] === "!") continue;
    const close = text.indexOf("}", open);
    if (close === -1) break;
    parts.push({ text: text.slice(done, open) });
    parts.push({ text: text.slice(open, close + 1), variable: text.slice(open + 2, close).trim() });
    done = close + 1;
  }
  parts.push({ text: text.slice(done) });
  return parts;
}

/**
 * Rewrites the variables of an `Fn::Sub` argument that its own map does not define. A scalar is written into the text,
 * and an intrinsic goes into the map under a fresh name. Returns `argument` itself if nothing changes.
 */
export function rewriteSub(argument: Value, replace: (variable: string) => SubReplacement | undefined): Value {
  const sub = readSub(argument);
  if (sub === undefined || !sub.text.includes("${")) return argument;
  const parts = split(sub.text);
  const variables: Mapping = new Map(sub.variables);
  const replacements = parts.map(({ variable }) =>
    variable === undefined || variables.has(variable) ? undefined : replace(variable),
  );
  if (replacements.every((replacement) => replacement === undefined)) return argument;
  const taken = new Set(variables.keys());
  parts.forEach(({ variable = "" }, at) => {
    const replacement = replacements[at];
    taken.add(replacement && "variable" in replacement ? replacement.variable : variable);
  });
  const names = new Map<string, string>();
  const counts = new Map<string, number>();
  const define = (variable: string, value: Value): string => {
    let name = names.get(variable);
    if (name === undefined) {
      const stem = variable.replace(/[^A-Za-z0-9]/g, "") + (variable.includes(".") ? "" : "Ref");
      name = stem;
      let count = counts.get(stem) ?? 2;
      while (taken.has(name)) name = `${stem}${count++}`;
      counts.set(stem, count);
      taken.add(name);
      names.set(variable, name);
      variables.set(name, value);
    }
    return `\${${name}}`;
  };
  const pieces: string[] = [];
  let last = "";
  // A long scalar that is used many times could make more text than a string can hold.
  let room: number = DOCUMENT_LIMITS.bytes;
  parts.forEach(({ text, variable = "" }, at) => {
    const replacement = replacements[at];
    let piece = text;
    if (replacement && "variable" in replacement) {
      // The Sub's own variable of that name would hide the resource.
      const isHidden = sub.variables?.has(replacement.variable);
      piece = isHidden ? define(variable, referenceTo(replacement.variable)) : `\${${replacement.variable}}`;
    } else if (replacement && (isContainer(replacement.value) || replacement.value instanceof Deferred))
      piece = define(variable, replacement.value);
    else if (replacement) {
      const literal = scalarText(replacement.value as Scalar);
      room -= literal.length;
      piece = (room < 0 ? undefined : inline(literal, last, parts[at + 1]?.text ?? "")) ?? define(variable, literal);
    }
    pieces.push(piece);
    last = piece.at(-1) ?? last;
  });
  const text = pieces.join("");
  return variables.size > 0 || typeof argument !== "string" ? [text, variables] : text;
}

/** The intrinsic that `${variable}` is short for. */
function referenceTo(variable: string): Value {
  const dot = variable.indexOf(".");
  return mapping(dot === -1 ? { Ref: variable } : { "Fn::GetAtt": [variable.slice(0, dot), variable.slice(dot + 1)] });
}

/** `literal` escaped, unless it could form a `${` with its neighbours or leave one open. */
function inline(literal: string, before: string, after: string): string | undefined {
  const joins = (left: string, right: string): boolean => left.endsWith("$") && right.startsWith("{");
  if (joins(before, literal || after) || joins(literal, after)) return undefined;
  return literal.replace(/\$\{[^${}]*\}/g, " ").includes("${") ? undefined : literal.replaceAll("${", "${!");
}

/** The text that an `Fn::Sub` argument gives, if it has no variables. */
export function constantSub(argument: Value): string | undefined {
  const text = readSub(argument)?.text;
  return text !== undefined && split(text).length === 1 ? text.replaceAll("${!", "${") : undefined;
}

export function fitsInSub(value: Value): boolean {
  return isContainer(value) ? asIntrinsic(value) !== undefined : value !== null;
}
