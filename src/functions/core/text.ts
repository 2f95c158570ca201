import { describeKind, isMapping, isNumeric, type Mapping, type Value } from "../../documents/value.js";
import { CallError } from "../call-error.js";
import type { CoreFunction } from "../frame.js";
import { BoundedText, checkTextLength } from "../result-size.js";
import { capitalize, downcase } from "../ruby/letter-case.js";
import { sprintf } from "../ruby/sprintf.js";
import { excerpt, rubyText, strip } from "../ruby/text.js";
import { compareVersions, withoutTrailingZeros } from "../ruby/versions.js";
import { type CoreFunctions, optional, repeated, required } from "./declare.js";
import { undefAsText } from "./undef.js";

type TextTransform = (text: string) => string;

/** Changes text at any depth, keys included. */
function changingAll(change: TextTransform): CoreFunction["dispatch"] {
  const run = (value: Value): Value => {
    if (typeof value === "string") return change(value);
    if (isNumeric(value)) return value;
    if (Array.isArray(value)) return value.map(run);
    if (isMapping(value)) return new Map(Array.from(value, ([key, item]) => [change(key), run(item)]));
    throw new CallError(`a list or map may hold only text and numbers, not ${describeKind(value)}`);
  };
  return [
    { params: [required("text", "String")], returns: "String", run },
    { params: [required("value", "Variant[Numeric, Array, Hash]")], returns: "Variant[Numeric, Array, Hash]", run },
  ];
}

/** Changes text, or each text in a flat list. */
function changingEach(change: TextTransform): CoreFunction["dispatch"] {
  const run = (value: Value): Value => (typeof value === "string" ? change(value) : value);
  return [
    { params: [required("text", "String")], returns: "String", run },
    { params: [required("number", "Numeric")], returns: "Numeric", run },
    {
      params: [required("list", "Array[Variant[String, Numeric]]")],
      returns: "Array",
      run: (list: Value[]) => list.map(run),
    },
  ];
}

function affixing(name: string, attach: (text: string, affix: string) => string): CoreFunction["dispatch"] {
  const affix = optional(name, "Optional[Variant[String, Boolean[false]]]");
  const attacher = (given: Value | undefined, count: number): TextTransform => {
    const text = typeof given === "string" ? given : "";
    checkTextLength(text.length * count);
    return (item) => attach(item, text);
  };
  return [
    {
      params: [required("list", "Array"), affix],
      returns: "Array",
      run: (list: Value[], given?: Value) => list.map(rubyText).map(attacher(given, list.length)),
    },
    {
      params: [required("map", "Hash"), affix],
      returns: "Hash",
      run(map: Mapping, given?: Value) {
        const rename = attacher(given, map.size);
        return new Map(Array.from(map, ([key, item]) => [rename(key), item]));
      },
    },
  ];
}

function join(list: Value[], separator = ""): string {
  const joined = new BoundedText();
  const addItems = (items: Value[]): void => {
    for (const [at, item] of items.entries()) {
      if (at > 0) joined.add(separator);
      if (Array.isArray(item)) addItems(item);
      else joined.add(rubyText(item));
    }
  };
  addItems(list);
  return joined.text;
}

export function textToBoolean(value: string | boolean | null): boolean {
  if (typeof value !== "string") return value === true;
  if (/^(1|t|y|true|yes)$/i.test(value)) return true;
  if (/^(0|f|n|false|no|)$/i.test(value) || value === "undef" || value === "undefined") return false;
  throw new CallError("the text stands for neither true nor false", {
    detail: excerpt(value),
    hint: "Use true, yes, t, y or 1, or else false, no, f, n or 0.",
  });
}

function shellEscape(value: Value): string {
  const text = rubyText(value);
  // A backslash before a line break would join the lines.
  return text === "" ? "''" : text.replace(/[^\w.,:+/@\n-]/gu, "\\$&").replaceAll("\n", "'\n'");
}

export const TEXT_FUNCTIONS: CoreFunctions = {
  capitalize: {
    description:
      "Puts the first character of text, or of each text in a list, in upper case and the rest in lower case. Numbers pass unchanged: capitalize(hELLO) gives Hello.",
    dispatch: changingEach(capitalize),
  },

  downcase: {
    description:
      "Puts text in lower case, at any depth of a list or map, keys included. Numbers pass unchanged: downcase([A, B]) gives [a, b].",
    dispatch: changingAll(downcase),
  },

  upcase: {
    description:
      "Puts text in upper case, at any depth of a list or map, keys included. Numbers pass unchanged: upcase({a: b}) gives {A: B}.",
    dispatch: changingAll((text) => text.toUpperCase()),
  },

  strip: {
    description:
      'Removes ASCII white space from both ends of text, or of each text in a list. Numbers pass unchanged: strip(" a ") gives a.',
    dispatch: changingEach(strip),
  },

  join: {
    description:
      'Joins the items of a list, and of the lists inside it, with an optional separator. Null counts as empty text: join([a, b], "-") gives a-b.',
    dispatch: [{ params: [required("list", "Array"), optional("separator", "String")], returns: "String", run: join }],
  },

  prefix: {
    description: "Puts text before each item of a list, or each key of a map: prefix([a, 1], x) gives [xa, x1].",
    dispatch: affixing("prefix", (text, affix) => affix + text),
  },

  suffix: {
    description: "Puts text after each item of a list, or each key of a map: suffix([a, 1], x) gives [ax, 1x].",
    dispatch: affixing("suffix", (text, affix) => text + affix),
  },

  sprintf: {
    description:
      'Fills in a format as Ruby does, with the conversions s, p, c, d, x, o, b, f, e, g and a, and with flags, width and precision. Values are taken in order, by number (%2$s) or by name from one map (%<port>d, %{host}): sprintf("%s-%03d", web, 7) gives web-007.',
    dispatch: [
      {
        params: [required("format", "Optional[String]"), repeated("values", "Any")],
        returns: "String",
        run: (format: string | null, ...values: Value[]) => sprintf(undefAsText(format), values.map(undefAsText)),
      },
    ],
  },

  shell_escape: {
    description: 'Escapes a value so that a POSIX shell reads it as one word: shell_escape("a b") gives a\\ b.',
    dispatch: [{ params: [required("value", "Any")], returns: "String", run: shellEscape }],
  },

  str2bool: {
    description:
      "Reads true, yes, t, y or 1 as true, and false, no, f, n, 0, undef, empty text or null as false. A boolean passes unchanged, and other text is an error: str2bool(Y) gives true.",
    dispatch: [
      { params: [required("text", "Optional[Variant[String, Boolean]]")], returns: "Boolean", run: textToBoolean },
    ],
  },

  versioncmp: {
    description:
      'Compares two versions part by part, and gives -1, 0 or 1 as the first is older, the same or newer. If the third argument is true, zeros and dots at the end, or before the first dash, do not count: versioncmp("1.10", "1.9") gives 1.',
    dispatch: [
      {
        params: [
          required("first", "String"),
          required("second", "String"),
          optional("ignore_trailing_zeroes", "Boolean"),
        ],
        returns: "Integer",
        run: (first: string, second: string, ignoresZeros?: boolean) =>
          ignoresZeros
            ? compareVersions(withoutTrailingZeros(first), withoutTrailingZeros(second))
            : compareVersions(first, second),
      },
    ],
  },
};
