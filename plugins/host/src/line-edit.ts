import { Lines } from "./lines.js";
import { compilePattern, refuseBasicSyntax } from "./pattern.js";

export interface LineEdit {
  readonly line?: string | undefined;
  readonly regexp?: string;
  readonly insert_after?: string;
  readonly insert_before?: string;
  readonly first_match?: boolean;
  readonly backrefs?: boolean;
  readonly remove?: boolean;
}

const PATTERN_KEYS = ["regexp", "insert_after", "insert_before"] as const;

function compile(edit: LineEdit, key: (typeof PATTERN_KEYS)[number]): RegExp | undefined {
  const source = edit[key];
  return source === undefined ? undefined : compilePattern(key, source);
}

/** Also those that this edit will not use, as the next host's may. */
function checkPatterns(edit: LineEdit, text: string): void {
  for (const key of PATTERN_KEYS) {
    const pattern = compile(edit, key);
    // Once a removal is done, its pattern rightly matches nothing, so only the plainest signs of grep's syntax count.
    if (pattern === undefined || (edit.remove && !/\\[|{]|\]\\\+/.test(pattern.source))) continue;
    refuseBasicSyntax(key, pattern, [...text.split(/\r?\n/), ...(edit.line === undefined ? [] : [edit.line])]);
  }
}

function check({ line, regexp, insert_after, insert_before, backrefs, remove }: LineEdit): void {
  if (line === undefined && !remove) throw new Error("line is required, unless remove is set");
  if (line === undefined && regexp === undefined) throw new Error("remove needs line or regexp");
  if (/[\r\n]/.test(line ?? "")) throw new Error("line cannot hold a line break");
  if (backrefs && regexp === undefined) throw new Error("backrefs needs regexp");
  if (backrefs && /\$\d/.test(line ?? "") && !/\\(\d|g<)/.test(line ?? ""))
    throw new Error("line has $1, which is not filled in; write \\1 for a group");
  if (insert_after !== undefined && insert_before !== undefined) {
    throw new Error("insert_after and insert_before cannot both be given");
  }
}

/** `^{{ name }}` is such a pattern when the variable is empty. `.*` may still replace the one line of a file. */
function refuseCatchAll(pattern: RegExp, { remove, backrefs }: LineEdit): void {
  const matches = ["", "\u0001"].map((line) => pattern.exec(line)?.[0]);
  if (matches.includes(undefined) || (!remove && (backrefs || matches[1] !== ""))) return;
  throw new Error("regexp matches every line; check the variables that it is made from");
}

function withGroups(line: string, match: RegExpExecArray): string {
  return line.replace(/\\(?:(\d)|g<(\w+)>|\\)/g, (reference, digit?: string, name?: string) => {
    const key = digit ?? name;
    if (key === undefined) return "\\";
    const groups: Record<string, unknown> = { ...match, ...match.groups };
    if (!(key in groups)) throw new Error(`line has ${reference}, but regexp has no such group`);
    return String(groups[key] ?? "");
  });
}

/** The indexes of the matching lines, the preferred one first. */
function matching(lines: Lines, pattern: RegExp | undefined, { first_match }: LineEdit): number[] {
  const indexes = pattern ? lines.indexesOf((text) => pattern.test(text)) : [];
  return first_match ? indexes : indexes.reverse();
}

/** Whether any line matched. */
function replaceMatches(lines: Lines, pattern: RegExp, line: string, edit: LineEdit): boolean {
  const replacing = (text: string): string =>
    edit.backrefs ? withGroups(line, pattern.exec(text) as RegExpExecArray) : line;
  const indexes = matching(lines, pattern, edit);
  for (const index of indexes) {
    const replacement = replacing(lines.at(index) as string);
    lines.replace(index, replacement);
    // A line that no longer matches would leave the next match to the next run, so that one is replaced now.
    if (!pattern.test(replacement)) continue;
    if (replacing(replacement) === replacement) break;
    throw new Error("regexp matches the new line and would change it again, on every run");
  }
  return indexes.length > 0;
}

function insertionPoint(lines: Lines, edit: LineEdit): number {
  if (edit.insert_before === "BOF") return 0;
  if (edit.insert_after === "EOF") return lines.length;
  const [after] = matching(lines, compile(edit, "insert_after"), edit);
  const [before] = matching(lines, compile(edit, "insert_before"), edit);
  return after === undefined ? (before ?? lines.length) : after + 1;
}

/** Editing the result again leaves it as it is. */
export function editLine(text: string, edit: LineEdit): string {
  check(edit);
  checkPatterns(edit, text);
  const { line = "" } = edit;
  const pattern = compile(edit, "regexp");
  if (pattern !== undefined) refuseCatchAll(pattern, edit);
  const lines = new Lines(text);
  if (edit.remove) {
    lines.remove(lines.indexesOf((candidate) => (pattern ? pattern.test(candidate) : candidate === line)));
  } else if (!(pattern && replaceMatches(lines, pattern, line, edit)) && !edit.backrefs) {
    if (lines.indexesOf((candidate) => candidate === line).length === 0)
      lines.insert(insertionPoint(lines, edit), line);
  }
  return lines.toString();
}
