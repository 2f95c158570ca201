import type { ByteText } from "../byte-text.js";
import { describeKey, keyLine, type PublicKey, parseKeyLine } from "./public-keys.js";

export interface KeyEdit {
  readonly keys: readonly PublicKey[];
  readonly exclusive: boolean;
  readonly remove: boolean;
}

/** The lines that one key is to have, given those that it has. A key may have several, with different options. */
function linesFor(found: readonly PublicKey[], given: readonly PublicKey[], edit: KeyEdit): readonly PublicKey[] {
  const [first] = given;
  if (first === undefined) return edit.exclusive ? [] : found;
  if (edit.remove) return [];
  // A task that says nothing of options must not lift a restriction.
  if (found.length > 0 && !edit.exclusive && given.every(({ options }) => options === undefined))
    return found.map((key) => ({ ...key, comment: first.comment ?? key.comment }));
  return given
    .filter((key, at) => given.findIndex(({ options = "" }) => options === (key.options ?? "")) === at)
    .map((key, at) => ({ ...key, comment: key.comment ?? found[at]?.comment }));
}

/** The file's new text, and a line of the diff for each key that goes or comes. All other lines stay as they are. */
export function editKeys(text: ByteText, edit: KeyEdit): { text: ByteText; diff: string[] } {
  const lines = (text.match(/[^\n]*\n|[^\n]+/g) ?? []).map((line) => ({
    text: line,
    key: parseKeyLine(line.replace(/\n$/, "")),
  }));
  const present = lines.flatMap(({ key }) => key ?? []);
  const diff: string[] = [];
  const added: ByteText[] = [];
  for (const body of new Set([...present, ...edit.keys].map((key) => key.body))) {
    const isSame = (key: PublicKey | undefined): boolean => key?.body === body;
    const found = present.filter(isSame);
    const wanted = linesFor(found, edit.keys.filter(isSame), edit);
    const after = wanted.map((key) => `${keyLine(key)}\n`).join("");
    if (after === found.map((key) => `${keyLine(key)}\n`).join("")) continue;
    diff.push(...found.map((key) => `- ${describeKey(key)}`), ...wanted.map((key) => `+ ${describeKey(key)}`));
    if (found.length === 0) added.push(after);
    for (const [at, line] of lines.filter(({ key }) => isSame(key)).entries()) line.text = at === 0 ? after : "";
  }
  const kept = lines.map((line) => line.text).join("");
  return { text: added.length === 0 ? kept : kept.replace(/(?<=[^\n])$/, "\n") + added.join(""), diff };
}
