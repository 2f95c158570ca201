import type { Diagnostic, Place } from "../diagnostics/diagnostic.js";
import type { Mapping } from "../documents/value.js";
import { CUE_SUCCEEDED } from "./cue/script-step.js";
import { FATAL, resultsOf } from "./step.js";

/** A step's results, for someone at a command line. */
export function describeResults(response: Mapping, step: string, placeOf: (message: string) => Place): Diagnostic[] {
  return resultsOf(response).map((result) => {
    const text = String(result.get("message") ?? result.get("reason") ?? "");
    const message = `The step ${step}: ${text}`;
    if (result.get("severity") === "SEVERITY_NORMAL")
      return { severity: "note", code: text === CUE_SUCCEEDED ? "step-result" : "notice", message };
    // Crossplane too takes a result with no severity for a warning.
    return {
      severity: result.get("severity") === FATAL ? "error" : "warning",
      code: "step-result",
      message,
      ...placeOf(text),
    };
  });
}
