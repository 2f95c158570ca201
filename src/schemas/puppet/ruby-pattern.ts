import { toRegExp } from "oniguruma-to-es";
import { failure } from "../../diagnostics/diagnostic.js";
import { errorMessage } from "../../diagnostics/system-error.js";
import { withinPatternLimit } from "../time-limit.js";
import { toOniguruma } from "./ruby-syntax.js";

const LONGEST_PATTERN = 10_000;
const MOST_KEPT = 1000;

const compiled = new Map<string, RegExp>();

/**
 * A Ruby regular expression as a global JavaScript one. `flags` are Ruby's `i`, `m` and `x`. Throws a `SyntaxError`.
 * Match it only with `firstMatch`, inside `withinPatternLimit`.
 */
export function compileRubyPattern(source: string, flags = ""): RegExp {
  const key = `${flags}/${source}`;
  if (!compiled.has(key)) {
    if (source.length > LONGEST_PATTERN) throw new SyntaxError(`it is longer than ${LONGEST_PATTERN} characters`);
    if (compiled.size === MOST_KEPT) compiled.clear();
    compiled.set(key, translate(source, flags));
  }
  return compiled.get(key) as RegExp;
}

export function firstMatch(pattern: RegExp, text: string, from = 0): RegExpExecArray | null {
  pattern.lastIndex = from;
  try {
    return pattern.exec(text);
  } catch (error) {
    // V8 compiles a pattern only when it is used, and has a fixed stack for backtracking.
    if (!(error instanceof SyntaxError || error instanceof RangeError)) throw error;
    throw failure("pattern-time-limit", "A pattern ran past the limit on its memory.", {
      hint: "Shorten the pattern. For long text, repeat a class such as [ab]* and not a group such as (a|b)*.",
    });
  } finally {
    // Compiled patterns are shared.
    pattern.lastIndex = 0;
  }
}

function translate(source: string, flags: string): RegExp {
  try {
    return withinPatternLimit(() =>
      toRegExp(toOniguruma(source, flags.includes("x")), { flags, global: true, target: "ES2024" }),
    );
  } catch (error) {
    throw new SyntaxError(errorMessage(error).replace(/^Invalid regular expression: \/.*\/\w*: /s, ""));
  }
}
