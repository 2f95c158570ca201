// What comes along, unseen or unnoticed, when text is copied from a web page, a chat or a word processor.

// The joiners U+200C and U+200D are left out, as some scripts end words with them.
const UNSEEN = "[\\u00a0\\u2000-\\u200b\\u200e\\u200f\\u202a-\\u202f\\u2060\\u3000\\ufeff]";
const ANY_UNSEEN = new RegExp(UNSEEN);
const UNSEEN_AT_EDGE = new RegExp(`^${UNSEEN}|${UNSEEN}$`);
const UNSEEN_AS_SPACE = new RegExp(`^(-?\\u00a0|\\w+:\\u00a0)|^-${UNSEEN}`);
const SUSPECT = new RegExp(`${UNSEEN}|[“‘„]|[–—](?<=(^|:) *.) `, "m");
const CURLY_QUOTED = /^[“„][^“”]*[”“]$|^‘[^‘]*’$/;

const NO_COMMENTS = "JSON has no comments. Remove any // or /* */.";
const STRAIGHT_QUOTES = 'Replace the curly quotes with straight ones (").';
const PLAIN_DASH = "Start each item of a list with a hyphen (-), not a longer dash.";

export interface Doubt {
  /** Whether no one can have meant it. */
  readonly isFault: boolean;
  readonly message: string;
  readonly hint: string;
}

const fault = (hint: string): Doubt => ({
  isFault: true,
  message: "Not valid YAML or JSON: this would be read as text.",
  hint,
});
const doubt = (message: string, hint: string): Doubt => ({ isFault: false, message, hint });

/** False for nearly every document, whose scalars then need no look. */
export function mayBePasted(text: string, isJson: boolean): boolean {
  return SUSPECT.test(text) || (isJson && /[\s,[{:]\/[/*]/.test(text));
}

/** To YAML, all of this is just part of a scalar. */
export function doubtAbout(
  text: string,
  { isKey, isQuoted, isJson }: Record<"isKey" | "isQuoted" | "isJson", boolean>,
): Doubt | undefined {
  const edge = UNSEEN_AT_EDGE.exec(text)?.[0];
  if (!isQuoted) {
    if (isJson && /^\/[/*]|\s\/[/*]/.test(text)) return fault(NO_COMMENTS);
    if (UNSEEN_AS_SPACE.test(text) || (edge !== undefined && isJson)) return fault(unseenHint(edge ?? text));
    if (CURLY_QUOTED.test(text)) {
      const hint = `${STRAIGHT_QUOTES} To keep them, put straight ones around them.`;
      return isJson ? fault(STRAIGHT_QUOTES) : doubt("Curly quotes do not quote: they are kept in the text.", hint);
    }
    if (/^[–—] /.test(text))
      return doubt(
        "This starts with a long dash, so it is text and not a list.",
        `${PLAIN_DASH} Quote it if it is text.`,
      );
  }
  if (edge === undefined) return undefined;
  const message = `This ${isKey ? "key" : "value"} starts or ends with ${nameOf(edge)}, which is kept as part of it.`;
  return doubt(message, `Delete that character. If it is meant, write it in double quotes as \\u${hexOf(edge)}.`);
}

/** The likely cause of a syntax error on `line`. The whole `text` is searched for what upsets later lines. */
export function pastingHint(text: string, line: string): string | undefined {
  if (/^```/m.test(text)) return "Remove the ``` lines of the Markdown code fence.";
  const misplaced = new RegExp(`^ *${UNSEEN}|^[^#"'\\n]*:\\u00a0`, "m").exec(text)?.[0];
  if (misplaced !== undefined) return unseenHint(misplaced.slice(-1));
  const isBracketed = /^\s*[[{/]/.test(text);
  if (isBracketed && /(^|[\s,])\/[/*]/.test(text)) return NO_COMMENTS;
  if (!isBracketed && /^ *\t/.test(line)) return "Indent with spaces.";
  if (/^ *[–—] /m.test(text)) return PLAIN_DASH;
  if (ANY_UNSEEN.test(line)) return unseenHint(line);
  return /[“”]/.test(line) ? STRAIGHT_QUOTES : undefined;
}

const hexOf = (character: string): string => character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0");

const nameOf = (character: string): string =>
  `${character === "\u00a0" ? "a no-break space" : "an invisible character"} (U+${hexOf(character)})`;

function unseenHint(text: string): string {
  const character = ANY_UNSEEN.exec(text)?.[0] ?? "";
  if (character === "\u00a0") return "The file has no-break spaces (U+00A0). Replace them with spaces.";
  return `The file has ${nameOf(character)}. ${/\p{Zs}/u.test(character) ? "Replace it with a space." : "Delete it."}`;
}
