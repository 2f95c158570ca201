import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { System } from "./system.js";

const PAIR = /^(\w+=)(?!.*\.(ya?ml|json|template)$).+$/s;

/** What an error may show of each kind of word. */
const SAFE_FORMS: readonly [secret: RegExp, shown: string][] = [
  [PAIR, "$1****"],
  [/^(\w+:\/+)[^/]*:.*@/s, "$1****@"],
];

function isPath(word: string, system: System): boolean {
  try {
    return existsSync(resolve(system.directory(), word));
  } catch {
    // The working directory is gone, which is reported by itself.
    return false;
  }
}

/** Whether a word is `KEY=VALUE`, and no path. */
export const isStrayPair = (word: string, system: System): boolean => PAIR.test(word) && !isPath(word, system);

/**
 * Returns a filter that masks secrets typed in the wrong place, such as a parameter without its `-p` or a URL with a
 * password. Errors quote the arguments that they cannot use, and would otherwise show them.
 */
export function hideMisplaced(words: readonly string[], system: System): (text: string) => string {
  const replacements = words.flatMap((word) => {
    const form = SAFE_FORMS.find(([secret]) => secret.test(word));
    return form === undefined || isPath(word, system) ? [] : [[word, word.replace(...form)] as const];
  });
  return (text) => replacements.reduce((hidden, [word, shown]) => hidden.split(word).join(shown), text);
}
