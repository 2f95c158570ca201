import type { Report } from "../../diagnostics/report.js";
import type { Dialect } from "../../documents/dialect.js";
import { kubernetesDialect } from "../../documents/kubernetes-dialect.js";
import { losesDigits } from "../../documents/numbers.js";
import { rewriteEntries } from "../../documents/rewrite.js";
import { placeOf } from "../../documents/spans.js";
import { isContainer, Numeral, numberOf, type Value } from "../../documents/value.js";

const CODE = "ambiguous-value";
const HINT = "Put it in quotes if it is text, such as an ID or a version.";

// Spellings that are deliberate: a file's mode, or a number with its base.
const MEANT = /^(0[0-7]{3}|[-+]?0[xob].*)$/;

/** Reads as kubectl does, and warns where that changes what was typed. No warning quotes the value, which may be secret. */
export const warningDialect: Dialect = {
  ...kubernetesDialect,
  scalar(text, warn) {
    const value = kubernetesDialect.scalar(text, warn);
    if (typeof value === "boolean" && !/^(true|false)$/i.test(text))
      warn(CODE, `Kubernetes reads this word as the boolean ${value}.`, `Put it in quotes, or write ${value}.`);
    if (typeof value !== "number" || MEANT.test(text)) return value;
    const plain = text.replace(/^\+|_/g, "").replace(/^(-?)\./, "$10.");
    if (/^-?[1-9]\d*$/.test(plain)) return Number.isSafeInteger(value) ? value : new Numeral(plain, plain);
    if (String(value) !== plain) warn(CODE, "Kubernetes reads this as a number, and does not keep its digits.", HINT);
    return value;
  },
};

/** `value` with each number as the double that Crossplane would send. */
export function asDoubles(value: Value, report: Report): Value {
  if (!isContainer(value)) return value;
  return rewriteEntries(value, (item, key) => {
    if (!(item instanceof Numeral)) return asDoubles(item, report);
    if (losesDigits(item))
      report.warn(CODE, "Crossplane rounds this number before a step sees it.", {
        ...placeOf(value, [key], "value"),
        hint: HINT,
      });
    return numberOf(item);
  });
}
