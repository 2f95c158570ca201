import { failure } from "../../../diagnostics/diagnostic.js";
import { Report } from "../../../diagnostics/report.js";
import { suggest } from "../../../diagnostics/suggest.js";
import type { CuePackage } from "./package.js";

const CONDITION = /^(?:.*\n)*?[ \t]*@if\(([^/\n]*)(?=\))/;
const WORD = /[^\s!&|()]+/g;

const isTag = (word: string): boolean => /^[\p{L}_$][\p{L}\p{Nd}_$]*$/u.test(word) && !/^(true|false|null)$/.test(word);

const tagOf = (file: string): string => file.slice(0, file.indexOf("."));

/** The tags that were asked for, or else those that the files are named after. */
export function chooseTags(tests: CuePackage, asked: readonly string[]): string[] {
  checkConditions(tests);
  const named = asked.flatMap((list) => list.split(",").map((tag) => tag.trim())).filter((tag) => tag !== "");
  const tags = named.length > 0 ? named : tests.files.map(tagOf);
  if (tags.length > 0) return [...new Set(tags)].sort();
  throw failure("no-tests", `There are no tests in ${tests.folder}.`, {
    hint: "Add NAME.cue, starting with @if(NAME), or name another folder with --test-dir.",
  });
}

/** The hint for a tag that no file uses. Undefined if the tag's own file only lacks the `@if`. */
export function hintForUnusedTag(tests: CuePackage, tag: string): string | undefined {
  const known = tests.files.map(tagOf);
  if (!known.includes(tag)) return suggest(tag, new Set(known));
  return isTag(tag) ? undefined : renaming(tag);
}

/** cue reads every file's `@if` for each test, and does not say which one it cannot parse. */
function checkConditions(tests: CuePackage): void {
  const report = new Report();
  for (const file of tests.files) {
    const source = tests.read(file);
    const [header = ""] = source.text.split(/^package\s/m, 1);
    const [upToEnd = "", condition = ""] = CONDITION.exec(header) ?? [];
    for (const word of condition.matchAll(WORD)) {
      if (isTag(word[0])) continue;
      report.error("cue", `${word[0]} cannot be a tag, so cue can load none of the tests.`, {
        ...source.placeAt(upToEnd.length - condition.length + word.index),
        hint: renaming(word[0]),
      });
    }
  }
  report.throwIfFailed();
}

function renaming(word: string): string {
  const plain = word.replaceAll('"', "").replace(/[^\p{L}\p{Nd}_]/gu, "_");
  const tag = isTag(plain) ? plain : `test_${plain}`;
  return `A tag is a CUE identifier. Name the file ${tag}.cue, and start it with @if(${tag}).`;
}
