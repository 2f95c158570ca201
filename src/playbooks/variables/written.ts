import type { Report } from "../../diagnostics/report.js";
import { tagOf } from "../../documents/jet-dialect.js";
import { AmbiguousNumber, numberWithSpelling } from "../../documents/numbers.js";
import { rewriteEntries } from "../../documents/rewrite.js";
import { placeOf } from "../../documents/spans.js";
import {
  type Container,
  isContainer,
  isMapping,
  type Mapping,
  Numeral,
  type Path,
  type Value,
} from "../../documents/value.js";

const REPLACE = "Fn::Replace";

/** A number that was written as `0o755`. As in Jet it prints as 493, which a program would take for another mode. */
export class Octal extends Numeral {}

const replacements = new WeakMap<Mapping, Map<string, Path[]>>();

/** The paths that were marked `!Replace` inside one variable. `variables` is a result of `asVariables`. */
export const replacedPaths = (variables: Mapping, name: string): Path[] => replacements.get(variables)?.get(name) ?? [];

/** The values of variables that the user wrote. A number keeps its spelling, since it may be a version or a hash. */
export function asVariables(written: Mapping, report: Report): Mapping {
  const replaced = new Map<string, Path[]>();

  function readEntries<T extends Container>(container: T, path: Path): T {
    return rewriteEntries(container, (given, key): Value => {
      const refuse = (message: string, hint: string): void =>
        report.error("bad-tag", message, { ...placeOf(container, [key], "value"), hint });
      const isReplacing = isMapping(given) && given.size === 1 && given.has(REPLACE);
      const value = isReplacing ? (given.get(REPLACE) as Value) : given;
      if (isReplacing) {
        const [first, ...inside] = [...path, key];
        const name = String(first);
        if (!replaced.has(name)) replaced.set(name, []);
        replaced.get(name)?.push(inside);
        if (!isContainer(value)) refuse("!Replace takes a list or a map.", "Any other value replaces by itself.");
      }
      const tag = tagOf(value);
      if (tag !== undefined) {
        refuse(
          `The tag !${tag.name} has no meaning in a value.`,
          "A value may have !Call, !Deferred, !Var or !Replace. Quote text that starts with !.",
        );
      }
      if (isContainer(value)) return readEntries(value, [...path, key]);
      return value instanceof Numeral ? asNumber(value) : value;
    });
  }

  const variables = readEntries(written, []);
  if (replaced.size > 0) replacements.set(variables, replaced);
  return variables;
}

function asNumber(numeral: Numeral): Value {
  const { text, json } = numeral;
  if (/^[-+]?0o/.test(text)) return new Octal(json, json);
  // A short git hash may look like 0b and five binary digits, so only whole groups of four count as a binary number.
  if (/^[-+]?0b([01]{4})+$/.test(text)) return numberWithSpelling(json, json);
  return /\.\d+0$|^\d+e\d+$|^(0[xb]|\+)/i.test(text) ? new AmbiguousNumber(text, json) : numeral;
}
