import { failure, KombustionError } from "../../diagnostics/diagnostic.js";
import { locateIn, placeOf } from "../../documents/spans.js";
import { childMapping, type Mapping, toJson } from "../../documents/value.js";
import type { ValueOf } from "../../plugin-api/schema.js";
import { checkValue } from "../../schemas/check.js";
import { describeMismatch } from "../../schemas/report-mismatches.js";
import type { CueScript } from "./evaluate.js";

const FILE_NAME = /^[\p{L}\p{Nd}_./\\ -]+\.cue$/u;

const SWITCH = { type: "boolean", default: false } as const;

export const CUE_INPUT = {
  type: "object",
  additionalProperties: false,
  required: ["script"],
  properties: {
    apiVersion: true,
    kind: true,
    metadata: true,
    source: { type: "string" },
    script: { type: "string", pattern: "\\S", description: "It holds the CUE text." },
    requestVar: { type: "string", default: "#request", pattern: "^.+$" },
    responseVar: { type: "string", default: "response" },
    legacyDesiredOnlyResponse: SWITCH,
    debug: SWITCH,
    debugNew: SWITCH,
    debugRaw: SWITCH,
    debugScript: SWITCH,
  },
} as const;

export type CueInput = ValueOf<typeof CUE_INPUT> & CueScript;

/** Reads function-cue's input. As in function-cue, an empty field takes its default. */
export function readCueInput(input: Mapping): CueInput {
  const nested = [...childMapping(input, "spec").keys()].filter((key) => Object.hasOwn(CUE_INPUT.properties, key));
  if (nested.length > 0) {
    throw failure("bad-input", `The input has ${nested.join(", ")} under spec, where nothing is read.`, {
      ...placeOf(input, ["spec"]),
      hint: `Move ${nested.length > 1 ? "them" : "it"} to the top of the input, beside apiVersion and kind, and remove spec.`,
    });
  }
  const given = new Map([...input].filter(([, value]) => value !== null && value !== ""));
  const { value, mismatches } = checkValue(given, CUE_INPUT);
  if (mismatches.length > 0) {
    const described = mismatches.map((mismatch) =>
      describeMismatch(mismatch, "it", (path, part) => placeOf(input, path, part)),
    );
    throw new KombustionError(
      described.map((found) => ({ ...found, code: "bad-input", message: `The CUE step's input: ${found.message}` })),
    );
  }
  const read = toJson(value) as ValueOf<typeof CUE_INPUT>;
  const file = read.script.trim();
  if (FILE_NAME.test(file)) {
    throw failure("bad-input", "The script must be CUE text, not the name of a file.", {
      ...placeOf(input, ["script"], "value"),
      hint: `In a template, write script: !Call [file, ${file}]. In a Composition, put the text itself there.`,
    });
  }
  return { ...read, locate: locateIn(input, "script", read.script) };
}
