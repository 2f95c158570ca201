import { distance } from "fastest-levenshtein";

const LONGEST_NAME = 255;
const MOST_LISTED = 20;

const letters = (name: string): string => [...name.toLowerCase()].sort().join("");

/** The known name that `given` is most likely a misspelling of. */
export function nearest(given: string, known: Iterable<string>, mostEdits = 3): string | undefined {
  if (given.length > LONGEST_NAME) return undefined;
  let best: string | undefined;
  let fewest = Math.min(mostEdits, Math.ceil(given.length / 3), given.length - 1) + 1;
  for (const name of known) {
    let edits = distance(given.toLowerCase(), name.toLowerCase());
    // Two swapped letters are a likelier typo than two wrong ones.
    if (edits === 2 && letters(given) === letters(name)) edits = 1.5;
    if (edits < fewest) [best, fewest] = [name, edits];
  }
  return best;
}

/** A stricter `nearest`: the known name that `given` is almost certainly a misspelling of. */
export function nearMiss(given: string, known: Iterable<string>): string | undefined {
  const bare = (name: string): string => name.toLowerCase().replace(/[_-]/g, "");
  const text = bare(given);
  return [...known].find((name) => {
    const other = bare(name);
    const edits = Math.abs(text.length - other.length) > 2 ? Number.POSITIVE_INFINITY : distance(text, other);
    const length = Math.max(text.length, other.length);
    const isSwap = edits === 2 && letters(text) === letters(other);
    return edits === 0 || ((edits === 1 || isSwap) && length >= 3) || (edits === 2 && length >= 8);
  });
}

/** A hint for an unknown name: the name that was probably meant, else the list of known names. */
export function suggest(given: string, known: Iterable<string>): string | undefined {
  const names = [...known];
  const abbreviated = names.filter((name) => given.length > 2 && name.toLowerCase().startsWith(given.toLowerCase()));
  const meant = nearest(given, names) ?? (abbreviated.length === 1 ? abbreviated[0] : undefined);
  if (meant !== undefined) return `Did you mean ${meant}?`;
  if (names.length === 0) return undefined;
  if (names.length <= MOST_LISTED) return `Use one of: ${names.join(", ")}.`;
  const alike = names.filter((name) => name.toLowerCase().includes(given.toLowerCase()));
  return `Use one of: ${[...new Set([...alike, ...names])].slice(0, MOST_LISTED).join(", ")}, …`;
}
