// YAML takes a no-break space, a curly quote or a long dash for ordinary text, so a file that has one in place of a
// space, a quote or a hyphen often parses without an error and means something else.

// The joiners U+200C and U+200D are left out, as some scripts end words with them.
const INVISIBLE = "[\\u00a0\\u2000-\\u200b\\u200e\\u200f\\u202a-\\u202f\\u2060\\u3000\\ufeff]";
const INVISIBLE_AT_EDGE = new RegExp(`^${INVISIBLE}|${INVISIBLE}$`);
/** As indentation, after a key's colon, or after a list's hyphen. */
const IN_PLACE_OF_SPACE = new RegExp(`(?<=^(\\w+:)?)\\u00a0|(?<=^-)${INVISIBLE}`);
const IN_PLACE_OF_PUNCTUATION = /^([“„](?=[^“”]*[”“]$)|‘(?=[^‘]*’$)|[–—](?= ))/;

export const ANY_CONFUSABLE = new RegExp(`${INVISIBLE}|[“„‘–—]`);

/**
 * A character of a scalar that looks like YAML syntax, or cannot be seen. `breaksLayout` if it cannot be meant as text.
 */
export function findConfusable(
  scalar: string,
  isQuoted: boolean,
): { character: string; breaksLayout: boolean } | undefined {
  const space = isQuoted ? null : IN_PLACE_OF_SPACE.exec(scalar);
  const found = space ?? (isQuoted ? null : IN_PLACE_OF_PUNCTUATION.exec(scalar)) ?? INVISIBLE_AT_EDGE.exec(scalar);
  return found === null ? undefined : { character: found[0], breaksLayout: space !== null };
}

/** A confusable character's name with its code point, and a sentence on what to write in its place. */
export function describeConfusable(character: string): { name: string; remedy: string } {
  const code = `U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
  if (/[“„‘]/.test(character)) return { name: `curly quotes (${code})`, remedy: 'Write straight quotes (").' };
  if (/[–—]/.test(character))
    return { name: `a long dash (${code})`, remedy: "Start a list's item with a hyphen (-)." };
  const name = character === "\u00a0" ? "a no-break space" : "an invisible character";
  return { name: `${name} (${code})`, remedy: "Delete it, or write an ordinary space." };
}
