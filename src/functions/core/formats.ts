import { type Diagnostic, KombustionError } from "../../diagnostics/diagnostic.js";
import { Report } from "../../diagnostics/report.js";
import { SourceText } from "../../diagnostics/source-text.js";
import { hieraDialect } from "../../documents/hiera-dialect.js";
import { readDocument } from "../../documents/read.js";
import { type Container, isMapping, type Mapping, toJson, type Value } from "../../documents/value.js";
import { CallError } from "../call-error.js";
import type { CoreFunction } from "../frame.js";
import { LIMIT_CODE } from "../result-size.js";
import { COMPACT, generateJson, type JsonLayout, PRETTY } from "../ruby/generate-json.js";
import { generateYaml } from "../ruby/generate-yaml.js";
import { parseJson } from "../ruby/parse-json.js";
import { type CoreFunctions, optional, required } from "./declare.js";
import { undefAsText } from "./undef.js";

const JSON_OPTIONS = `Struct[{
  indent => Optional[String], space => Optional[String], space_before => Optional[String],
  object_nl => Optional[String], array_nl => Optional[String],
  allow_nan => Optional[Boolean], max_nesting => Optional[Integer[-1]]
}]`;

const YAML_OPTIONS = "Struct[{Optional[indentation] => Integer[2, 9], Optional[line_width] => Integer[-1]}]";
const YAML_WIDTH = 80;

function withoutNulls(container: Container): Container {
  return isMapping(container)
    ? new Map([...container].filter(([, item]) => item !== null))
    : container.filter((item) => item !== null);
}

function toPrettyJson(data: Container, skipsNulls?: boolean | null, options: Mapping = new Map()): string {
  const layout = { ...PRETTY, ...(toJson(withoutNulls(options)) as Partial<JsonLayout>) };
  return `${generateJson(skipsNulls ? withoutNulls(data) : data, layout)}\n`;
}

function toYaml(data: Value, options: Mapping = new Map()): string {
  const { indentation = 2, line_width: width = 0 } = toJson(options) as Record<string, number>;
  return generateYaml(data, {
    indentation,
    width: width < 0 ? Infinity : width > 2 * indentation ? width : YAML_WIDTH,
  });
}

function parseYaml(text: string): Value {
  try {
    return readDocument(new SourceText("the text given to parseyaml", text, true), hieraDialect, new Report());
  } catch (error) {
    if (!(error instanceof KombustionError)) throw error;
    const { code, message, line } = error.diagnostics.find(({ severity }) => severity === "error") as Diagnostic;
    if (code === "empty-file") return null;
    const reason = message.replace(/^Not valid YAML or JSON: |\.$/g, "");
    if (code.startsWith("document-too-"))
      throw new CallError(
        reason.replace(/^./, (first) => first.toLowerCase()),
        { code: LIMIT_CODE },
      );
    throw new CallError("the text is not valid YAML", { detail: `line ${line}: ${reason}` });
  }
}

/** Unlike in Puppet, false counts as a result and as a default. Only null falls back. */
function parsing(parse: (text: string) => Value): CoreFunction["dispatch"] {
  const run = (text: Value, given?: Value): Value => {
    const fallback = undefAsText(given);
    try {
      const source = undefAsText(text);
      if (typeof source !== "string") throw new CallError("argument 1 (text) must be a String");
      const value = parse(source);
      return value ?? fallback ?? null;
    } catch (error) {
      const isUnreadable = error instanceof CallError && error.more.code !== LIMIT_CODE;
      if (!isUnreadable || fallback === undefined) throw error;
      return fallback;
    }
  };
  return [
    { params: [required("text", "Optional[String]")], run },
    { params: [required("text", "Any"), required("default", "Any")], run },
  ];
}

export const FORMAT_FUNCTIONS: CoreFunctions = {
  parsejson: {
    description:
      'Reads strict JSON. The default is given if the text is not valid or is just null: parsejson("[1, 2]") gives [1, 2].',
    dispatch: parsing(parseJson),
  },

  parseyaml: {
    description:
      'Reads one YAML 1.1 document as lookup reads its data. The default is given if the text is not valid or is empty or null: parseyaml("a: on") gives {a: true}.',
    dispatch: parsing(parseYaml),
  },

  to_json: {
    description: 'Writes a value as JSON on one line: to_json({a: [1, 2]}) gives {"a":[1,2]}.',
    dispatch: [
      { params: [required("value", "Any")], returns: "String", run: (value: Value) => generateJson(value, COMPACT) },
    ],
  },

  to_json_pretty: {
    description:
      'Writes a list or map as indented JSON, without its top-level nulls if the second argument is true. The options are the texts indent, space and space_before (around a colon), object_nl and array_nl (line ends), and the depth max_nesting: to_json_pretty([1]) gives "[\\n  1\\n]\\n".',
    dispatch: [
      {
        params: [
          required("value", "Collection"),
          optional("skip_undef", "Optional[Boolean]"),
          optional("options", JSON_OPTIONS),
        ],
        returns: "String",
        run: toPrettyJson,
      },
    ],
  },

  to_yaml: {
    description:
      'Writes a value as a YAML document. The options are indentation (2) and line_width (80), past which text is folded unless it is -1: to_yaml({a: 1}) gives "---\\na: 1\\n".',
    dispatch: [
      { params: [required("value", "Any"), optional("options", YAML_OPTIONS)], returns: "String", run: toYaml },
    ],
  },
};
