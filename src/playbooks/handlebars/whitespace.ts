// Unicode's white space, which unlike JavaScript's has U+0085 and lacks the byte order mark.
const WHITE_SPACE = /\p{White_Space}/u;
const BLANK = /[ \t]/;
const REST_OF_LINE_IS_BLANK = /[ \t]*[\r\n]/y;
const BLANK_FIRST_LINE = /^[ \t]*(?:\r?\n)?/;

export function trimStart(text: string): string {
  let start = 0;
  while (WHITE_SPACE.test(text.charAt(start))) start++;
  return text.slice(start);
}

/** Uses a loop, because a pattern that is anchored at the end takes quadratic time. */
function startOfRun(text: string, end: number, character: RegExp): number {
  let start = end;
  while (character.test(text.charAt(start - 1))) start--;
  return start;
}

export function trimEnd(text: string): string {
  return text.slice(0, startOfRun(text, text.length, WHITE_SPACE));
}

export function blanksBefore(text: string, offset: number): string {
  return text.slice(startOfRun(text, offset, BLANK), offset);
}

export function withoutIndent(text: string): string {
  return text.slice(0, startOfRun(text, text.length, BLANK));
}

export function withoutBlankFirstLine(text: string): string {
  return text.replace(BLANK_FIRST_LINE, "");
}

/** Whether a tag has a line to itself. As in Jet, a last line with no line end does not count. */
export function standsAlone(text: string, start: number, end: number): boolean {
  REST_OF_LINE_IS_BLANK.lastIndex = end;
  if (!REST_OF_LINE_IS_BLANK.test(text)) return false;
  const before = text.charAt(startOfRun(text, start, BLANK) - 1);
  return before === "" || before === "\n" || before === "\r";
}
