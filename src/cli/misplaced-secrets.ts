import { existsSync } from "node:fs";

const PAIR = /^(\w+=)(?!.*\.(ya?ml|json|template)$).+$/s;

/** Whether a word is `KEY=VALUE`, and no path. */
export const isStrayPair = (word: string): boolean => PAIR.test(word) && !existsSync(word);

/** What an error may show of each kind of word. */
const SAFE_FORMS: readonly [secret: RegExp, shown: string][] = [
  [PAIR, "$1****"],
  [/^(\w+:\/+)[^/]*:.*@/s, "$1****@"],
];

/**
 * An error repeats a word that it cannot use, such as a path that does not exist. The result hides the secret in those
 * of `words` that were meant for another place: a parameter without its `-p`, or a URL with a password.
 */
export function hideMisplaced(words: readonly string[]): (text: string) => string {
  const replacements = words.flatMap((word) => {
    const form = SAFE_FORMS.find(([secret]) => secret.test(word));
    return form === undefined || existsSync(word) ? [] : [[word, word.replace(...form)] as const];
  });
  return (text) => replacements.reduce((hidden, [word, shown]) => hidden.split(word).join(shown), text);
}
