import { anyOfWords, type EditorSchema, literally } from "./vocabulary.js";

// A shorter name is one slip away from other real words, and a longer one would give a pattern of many kilobytes.
const CHECKED_NAME = /^[\w-]{5,40}$/;

/**
 * `patternProperties` for a map that takes any key. As the command line does, they warn of a key that is one slip away
 * from a declared one. To a validator that does not know `deprecationMessage` they say nothing.
 */
export function nearMisses(names: readonly string[]): Record<string, EditorSchema> {
  return Object.fromEntries(
    names
      .filter((name) => CHECKED_NAME.test(name))
      .map((name) => {
        const slips = [...name].map((letter, at) => {
          const [before, after] = [name.slice(0, at), name.slice(at + 1)];
          const swapped = after === "" ? `${name}.` : `${before}${after[0]}${letter}${after.slice(1)}`;
          return `${before}.?${literally(letter)}?${after}|${swapped}`;
        });
        const alike = names.filter((other) => Math.abs(other.length - name.length) <= 1);
        return [`^(?!${anyOfWords(alike)}$)(${slips.join("|")})$`, { deprecationMessage: `Did you mean ${name}?` }];
      }),
  );
}
