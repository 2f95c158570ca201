import { anyOfWords, type EditorSchema, escapeRegExp } from "./editor-schema.js";

// A shorter name is one typo away from other real words, and a longer one would give a pattern of many kilobytes.
const CHECKED_NAME = /^[\w-]{5,40}$/;

/**
 * `patternProperties` for a map that takes any key. As the command line does, they warn of a key that is one typo away
 * from a declared one. A validator that does not know `deprecationMessage` ignores them.
 */
export function typoWarnings(names: readonly string[]): Record<string, EditorSchema> {
  return Object.fromEntries(
    names
      .filter((name) => CHECKED_NAME.test(name))
      .map((name) => {
        const typos = [...name].map((letter, at) => {
          const [before, after] = [name.slice(0, at), name.slice(at + 1)];
          const swapped = after === "" ? `${name}.` : `${before}${after[0]}${letter}${after.slice(1)}`;
          return `${before}.?${escapeRegExp(letter)}?${after}|${swapped}`;
        });
        const alike = names.filter((other) => Math.abs(other.length - name.length) <= 1);
        return [`^(?!${anyOfWords(alike)}$)(${typos.join("|")})$`, { deprecationMessage: `Did you mean ${name}?` }];
      }),
  );
}
