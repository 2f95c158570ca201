import { existsSync } from "node:fs";
import { resolve } from "node:path";

/** The working directory is asked for only when it is needed, since it may be gone. */
interface Folder {
  directory(): string;
}

const PAIR = /^(\w+=)(?!.*\.(ya?ml|json|template)$).+$/s;

/** What an error may show of each kind of word. */
const SAFE_FORMS: readonly [secret: RegExp, shown: string][] = [
  [PAIR, "$1****"],
  [/^(\w+:\/+)[^/]*:.*@/s, "$1****@"],
];

function isPath(word: string, folder: Folder): boolean {
  try {
    return existsSync(resolve(folder.directory(), word));
  } catch {
    // The working directory is gone, which is reported by itself.
    return false;
  }
}

/** Whether a word is `KEY=VALUE`, and no path. */
export const isStrayPair = (word: string, folder: Folder): boolean => PAIR.test(word) && !isPath(word, folder);

/**
 * Returns a filter that masks secrets typed in the wrong place, such as a parameter without its `-p` or a URL with a
 * password. Errors quote the arguments that they cannot use, and would otherwise show them.
 */
export function hideMisplaced(words: readonly string[], folder: Folder): (text: string) => string {
  const replacements = words.flatMap((word) => {
    const form = SAFE_FORMS.find(([secret]) => secret.test(word));
    return form === undefined || isPath(word, folder) ? [] : [[word, word.replace(...form)] as const];
  });
  return (text) => replacements.reduce((hidden, [word, shown]) => hidden.split(word).join(shown), text);
}
