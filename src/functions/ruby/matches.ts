import { firstMatch } from "../../schemas/puppet/ruby-pattern.js";
import { CallError } from "../call-error.js";
import { BoundedText, checkItemCount } from "../result-size.js";
import { afterCharacter } from "./text.js";

// Both functions here take a global pattern, and belong inside `withinPatternLimit`.

export type Replacement = string | ReadonlyMap<string, string>;

function search(text: string, pattern: RegExp, from: number): RegExpExecArray | null {
  let match = firstMatch(pattern, text, from);
  // V8 can find an empty match between the halves of a surrogate pair.
  while (match !== null && match.index > 0 && afterCharacter(text, match.index - 1) > match.index) {
    match = firstMatch(pattern, text, match.index + 1);
  }
  return match;
}

/** Ruby's String#split: captures are items too, and empty items at the end are dropped. */
export function splitText(text: string, pattern: RegExp): string[] {
  const items: string[] = [];
  let heldBack = 0;
  const add = (item: string): void => {
    if (item === "") {
      heldBack++;
      return;
    }
    checkItemCount(items.length + heldBack + 1);
    for (; heldBack > 0; heldBack--) items.push("");
    items.push(item);
  };
  let itemStart = 0;
  let from = 0;
  for (let match = search(text, pattern, 0); match !== null; match = search(text, pattern, from)) {
    if (match[0] === "" && match.index === itemStart) {
      from = afterCharacter(text, from);
      continue;
    }
    add(text.slice(itemStart, match.index));
    for (const capture of match.slice(1)) if (capture !== undefined) add(capture);
    itemStart = from = match.index + match[0].length;
  }
  add(text.slice(itemStart));
  return items;
}

/** Ruby's String#sub, or with `everywhere` its gsub. */
export function substitute(text: string, pattern: RegExp, replacement: Replacement, everywhere: boolean): string {
  // References are at the odd indexes.
  const pieces = typeof replacement === "string" ? replacement.split(/(\\k<[^>]*>?|\\[\d&`'+\\])/) : [];
  const result = new BoundedText();
  let copied = 0;
  for (let match = search(text, pattern, 0); match !== null; ) {
    result.add(text.slice(copied, match.index));
    if (typeof replacement !== "string") result.add(replacement.get(match[0]) ?? "");
    for (const [at, piece] of pieces.entries()) result.add(at % 2 === 0 ? piece : (referenced(piece, match) ?? ""));
    copied = match.index + match[0].length;
    match = everywhere ? search(text, pattern, match[0] === "" ? afterCharacter(text, copied) : copied) : null;
  }
  result.add(text.slice(copied));
  return result.text;
}

function referenced(reference: string, match: RegExpExecArray): string | undefined {
  const mark = reference.charAt(1);
  if (mark === "\\") return mark;
  if (mark === "0" || mark === "&") return match[0];
  if (mark === "`") return match.input.slice(0, match.index);
  if (mark === "'") return match.input.slice(match.index + match[0].length);
  if (mark === "+") return match.slice(1).findLast((capture) => capture !== undefined);
  // Once a pattern names a group, Ruby's numbers refer to nothing.
  if (mark !== "k") return match.groups === undefined ? match[Number(mark)] : undefined;
  const name = reference.slice(3, -1);
  if (reference.endsWith(">") && Object.hasOwn(match.groups ?? {}, name)) return match.groups?.[name];
  throw new CallError("the replacement names a group that the pattern does not have", { detail: reference });
}
