import { formatPlace, type Place } from "../../diagnostics/diagnostic.js";
import type { Report } from "../../diagnostics/report.js";
import { placeOf } from "../../documents/spans.js";
import { describeKind, isMapping, type Mapping, type Path, type Value } from "../../documents/value.js";
import type { LoadedPlugin } from "../../host/plugins.js";
import type { RenderedFragment } from "../handlebars/index.js";
import { readJetFile } from "../language/files.js";
import { asVariables, replacedPaths } from "./written.js";

export interface Variable {
  readonly value: Value;
  /** Only what the user wrote may be evaluated. What a host or a program gave is data. */
  readonly isAuthored: boolean;
  /** The plugin whose role wrote or set the variable. */
  readonly author?: LoadedPlugin;
  /** Whether the variable was typed on the command line, where an unset shell variable leaves it empty. */
  readonly isArgument?: boolean;
  /** The paths inside the value that are marked `!Replace`. */
  readonly replaces?: readonly Path[];
  /** For text that was rendered, the fragments of that rendering. */
  readonly parts?: readonly RenderedFragment[];
  /** Where the user wrote the variable. */
  place?(): Place;
  /** Where the variable came from, in words for a message. */
  origin(): string;
}

/** The variables at one level of precedence. */
export type Layer = ReadonlyMap<string, Variable>;

export const NO_VARIABLES: Layer = new Map();

/** A name that Jet gives a meaning to, and whose value is a secret wherever it is written. */
export const isSecretName = (name: string): boolean => name === "jet_ssh_private_key_passphrase";

/** A layer of values that must never be evaluated. */
export function dataLayer(values: Mapping, origin: string): Map<string, Variable> {
  return new Map(Array.from(values, ([name, value]) => [name, { value, isAuthored: false, origin: () => origin }]));
}

/** The variables that the user wrote at `place`. `label` says what kind they are, as in "play vars". */
export function readLayer(written: Value | undefined, label: string, place: Place, report: Report): Layer {
  if (written === undefined || written === null) return NO_VARIABLES;
  if (!isMapping(written) || written.has("Fn::Call")) {
    const found = isMapping(written) ? "a call" : describeKind(written);
    report.error("bad-variables", `The ${label} must be a map, not ${found}.`, {
      ...place,
      hint: "Write each variable as name: value.",
    });
    return NO_VARIABLES;
  }
  const values = asVariables(written, report);
  return new Map(
    Array.from(values, ([name, value]) => {
      const variable: Variable = {
        value,
        isAuthored: true,
        isArgument: place.file === undefined,
        replaces: replacedPaths(values, name),
        place: () => placeOf(values, [name]),
        origin: () => [label, formatPlace(placeOf(values, [name]))].filter(Boolean).join(", "),
      };
      return [name, variable];
    }),
  );
}

export function readLayerFile(directory: string, file: string, label: string, report: Report): Layer {
  return readLayer(readJetFile(directory, file, { secret: true, report }), label, { file }, report);
}
