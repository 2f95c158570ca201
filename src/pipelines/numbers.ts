import { failure } from "../diagnostics/diagnostic.js";
import { child, formatPath, isContainer, type Mapping, Numeral, type Path, type Value } from "../documents/value.js";

// A double holds any 15 digits. An integer above the safe range that needs more digits was probably rounded.
const SAFE_DIGITS = 15;
const LARGEST_ID = 1e40;

function seemsRounded(number: number): boolean {
  const size = Math.abs(number);
  return size > Number.MAX_SAFE_INTEGER && size < LARGEST_ID && Number(number.toPrecision(SAFE_DIGITS)) !== number;
}

/** Refuses a response that would turn an integer into another, as Crossplane's protocol and a plugin have only doubles. */
export function refuseRoundedNumbers(returned: Mapping, request: Mapping, subject: string): void {
  function check(value: Value, earlier: Value | undefined, path: Path): void {
    // Nothing reads a composed resource's status, which a step that keeps an observed resource copies with the rest.
    if (path.length === 5 && path[1] === "resources" && path[4] === "status") return;
    if (isContainer(value)) {
      for (const [key, item] of value.entries()) check(item, child(earlier, key), [...path, key]);
      return;
    }
    const isLost =
      value instanceof Numeral ||
      (typeof value === "number" && path[0] === "desired" && value !== earlier && seemsRounded(value));
    if (!isLost) return;
    throw failure("bad-message", `${subject} has an integer at ${formatPath(path)} that is too large to stay exact.`, {
      hint: "Write it as text, in quotes, at the place that it comes from.",
    });
  }
  check(returned, request, []);
}
