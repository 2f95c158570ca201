/** Escapes of other dialects that JavaScript reads as a plain character, each with what to write instead. */
const FOREIGN_ESCAPES: Readonly<Record<string, string>> = {
  A: "write ^",
  Z: "write $",
  z: "write $",
  h: "write [ \\t]",
  H: "write [^ \\t]",
  "<": "write \\b for the start of a word, or a bare <",
  ">": "write \\b for the end of a word, or a bare >",
  Q: "put a backslash before each special character",
  p: "write the characters or their range",
  P: "write the characters or their range",
};

const CHARACTER_CLASS = /\[(?:\\.|[^\]\\])*\]/gs;
// An escape that JavaScript knows, or else any other. It has no \p or \u{…} without its u flag.
const ESCAPE = /\\(?:([bBdDsSwWfnrtv]|c[A-Za-z]|x[\dA-Fa-f]{2}|u[\dA-Fa-f]{4}|k<)|(.))/gs;

/** Each is looked for once the classes and the other escapes have been blanked out. */
const FAULTS: readonly (readonly [RegExp, string])[] = [
  [/\(\?[a-z-]+[):]/i, "has a flag such as (?i), which JavaScript lacks; write [Aa] for either case"],
  [/\(\?P[<=]/, "has Python's form of a named group; write (?<name>…) and \\k<name>"],
  [/\{,\d+\}/, "has a count with no lower end; write {0,N}"],
  [
    /(?<![(|]|\(\?:)\n(?![?*]|\{0)|\n(?![?*|)]|\{0)|^\n$/,
    "has a line break, and is matched against one line without its ending; write $, and |- for a YAML block",
  ],
  [/\$[\w{]/, "has text after $, which is the end of the line; write \\$ for a dollar sign"],
  [/^\/\^/, "has slashes around it, which would have to be in the line; leave them out"],
  [/\w\^/, "has text before ^, which is the start of the line; write \\^ for the character"],
];

function faultIn(source: string): string | undefined {
  if (/\[:[a-z]+:\]/.test(source)) return "has a POSIX class; write \\s, \\d, \\w or a range instead";
  if (source.includes("\b"))
    return 'has a backspace, which is what YAML makes of "\\b" in double quotes; use single quotes';
  for (const [written, , other = ""] of source.matchAll(ESCAPE)) {
    if (/[A-Za-z<>]/.test(other))
      return `has ${written}, which JavaScript reads as a plain ${other}; ${FOREIGN_ESCAPES[other] ?? "leave it out"}`;
  }
  const unescaped = source.replace(/\\./gs, (written) => (/^\\[nr]/.test(written) ? "\n" : "~"));
  if (unescaped.match(CHARACTER_CLASS)?.some((set) => set === "[]" || set === "[^]"))
    return "has a class that starts with ], which JavaScript takes for its end; write \\]";
  const bare = unescaped.replace(CHARACTER_CLASS, "~").replaceAll("\r", "\n");
  return FAULTS.find(([sign]) => sign.test(bare))?.[1];
}

/** As grep and sed would read it, where \( \| \+ \? and \{ are the special ones. */
function asBasic(source: string): RegExp | undefined {
  const swap = (written: string): string => {
    if (/^\\[(){}|+?]$/.test(written)) return written.slice(1);
    return written.length === 1 ? `\\${written}` : written;
  };
  try {
    return new RegExp(source.replace(/\\.|\[(?:\\.|[^\]\\])*\]|[(){}|+?]/gs, swap));
  } catch {
    return undefined;
  }
}

/** Refuses a pattern that cannot match as its author meant. */
export function compilePattern(key: string, source: string): RegExp {
  const fault = faultIn(source);
  if (fault !== undefined) throw new Error(`${key} ${fault}`);
  try {
    return new RegExp(source);
  } catch (error) {
    throw new Error(`${key} is not a regular expression: ${(error as Error).message}`);
  }
}

/** `\(` is fair JavaScript too, so it is refused only if grep's reading matches a sample and its own matches none. */
export function refuseBasicSyntax(key: string, pattern: RegExp, samples: readonly string[]): void {
  if (!/\\[({|+?]/.test(pattern.source) || samples.some((line) => pattern.test(line))) return;
  const basic = asBasic(pattern.source);
  if (basic !== undefined && samples.some((line) => basic.test(line)))
    throw new Error(`${key} matches only as grep would read it; write ( | + ? { bare, or as [(] for the character`);
}
