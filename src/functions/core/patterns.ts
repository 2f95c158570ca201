import { compileRubyPattern } from "../../schemas/puppet/ruby-pattern.js";
import { withinPatternLimit } from "../../schemas/time-limit.js";
import { CallError } from "../call-error.js";
import { checkTextLength } from "../result-size.js";
import { type Replacement, splitText, substitute } from "../ruby/matches.js";
import { type CoreFunctions, optional, required } from "./declare.js";

const RUBY_FLAGS = { E: "x", I: "i", M: "m" };

function compile(source: string, letters = ""): RegExp {
  const flags = Object.entries(RUBY_FLAGS).map(([letter, flag]) => (letters.includes(letter) ? flag : ""));
  try {
    return compileRubyPattern(source, flags.join(""));
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new CallError("the pattern is not a valid regular expression", {
      detail: error.message,
      hint: "To match a character such as ( or * itself, put a backslash before it.",
    });
  }
}

function substituteInEach(texts: string[], source: string, replacement: Replacement, flags?: string | null): string[] {
  const pattern = compile(source, flags ?? "");
  let length = 0;
  return withinPatternLimit(() =>
    texts.map((text) => {
      const result = substitute(text, pattern, replacement, flags?.includes("G") ?? false);
      length += result.length;
      checkTextLength(length);
      return result;
    }),
  );
}

const SUBSTITUTION = [
  required("pattern", "String"),
  required("replacement", "Variant[String, Hash[String, String]]"),
  optional("flags", "Optional[Pattern[/\\A[GEIM]*\\z/]]"),
  optional("encoding", "Enum['N', 'E', 'S', 'U']"),
];

export const PATTERN_FUNCTIONS: CoreFunctions = {
  regsubst: {
    description:
      'Replaces the first match of a Ruby regular expression in text, or in each text of a list, with text in which \\0, \\1 and \\k<name> stand for the match and its groups, or with what a map has for the match. The flags are G (every match), I (ignore case), M (a dot matches a line break) and E (extended syntax), and the encoding has no effect: regsubst(a-b-c, "-", _, G) gives a_b_c.',
    dispatch: [
      {
        params: [required("text", "String"), ...SUBSTITUTION],
        returns: "String",
        run: (text: string, source: string, replacement: Replacement, flags?: string | null) =>
          substituteInEach([text], source, replacement, flags)[0],
      },
      { params: [required("list", "Array[String]"), ...SUBSTITUTION], returns: "Array", run: substituteInEach },
    ],
  },

  split: {
    description:
      'Splits text at each match of a Ruby regular expression, or into characters if that is empty. What its groups capture is kept, and empty items at the end are dropped: split(a.b, "[.]") gives [a, b].',
    dispatch: [
      {
        params: [required("text", "String"), required("pattern", "String")],
        returns: "Array",
        run(text: string, source: string) {
          const pattern = compile(source);
          return withinPatternLimit(() => splitText(text, pattern));
        },
      },
    ],
  },
};
