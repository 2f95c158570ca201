import { failure } from "../diagnostics/diagnostic.js";
import type { Pairs } from "./options.js";

/** Reads the values of a repeatable `KEY=VALUE` flag. Each splits at its first `=`, and the last of a key wins. */
export function readPairs(flag: string, pairs: Pairs = []): Map<string, string> {
  if (!Array.isArray(pairs)) return new Map(Object.entries(pairs).map(([key, value]) => [key, String(value)]));
  return new Map(
    pairs.map((pair: string, index) => {
      const at = pair.indexOf("=");
      if (at > 0) return [pair.slice(0, at), pair.slice(at + 1)];
      // The text is not shown, since it may be a secret that lost its key.
      throw failure("bad-flag", `${flag} number ${index + 1} is not of the form KEY=VALUE.`, {
        hint: `Write ${flag} Size=large, once for each key.`,
      });
    }),
  );
}
