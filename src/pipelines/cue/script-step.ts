import { withEntry } from "../../documents/rewrite.js";
import { childMapping, type Mapping, mapping, type Value } from "../../documents/value.js";
import { asksForDebug, DebugLog } from "../debug.js";
import { mergeResponse } from "../merge.js";
import { readMessage } from "../messages.js";
import { Redactor, redactedFailure } from "../redaction.js";
import { isFatal, pick, resultsOf, type Step } from "../step.js";
import { evaluateScript, programOf } from "./evaluate.js";
import { readCueInput } from "./input.js";
import type { Cue } from "./program.js";

export const CUE_SUCCEEDED = "cue module executed successfully";

const SUCCESS = mapping({ severity: "SEVERITY_NORMAL", message: CUE_SUCCEEDED, target: "TARGET_COMPOSITE" });

/** Runs the script in the request's input, as function-cue does. */
export const cueStep =
  (cue: Cue): Step =>
  async (request, running) => {
    const input = readCueInput(childMapping(request, "input"));
    const seen = pick(request, ["observed", "desired", "context"]);
    const isNew = childMapping(request.get("observed"), "resources").size === 0;
    const debugs = input.debug || (input.debugNew && isNew) || asksForDebug(request, running);
    const log = debugs || input.debugScript ? new DebugLog(request, running, input.debugRaw) : undefined;
    if (debugs) log?.message("request", seen);
    if (input.debugScript) log?.text("script", programOf(input, log.shown(seen)));
    const hide = (text: string): string => new Redactor(request).mask(text);
    const value = await evaluateScript(cue, input, seen, { signal: running.signal, hide });
    if (debugs) log?.message("response", value);
    try {
      const response = mergeResponse(request, readScriptResponse(value, input.legacyDesiredOnlyResponse));
      return isFatal(response) ? response : withEntry(response, "results", [...resultsOf(response), SUCCESS]);
    } catch (error) {
      throw redactedFailure(error, request);
    }
  };

/** What a script gave as a RunFunctionResponse, before any merge. */
export function readScriptResponse(value: Value, isDesiredOnly: boolean): Mapping {
  const subject = "The CUE script's response";
  return isDesiredOnly
    ? mapping({ desired: readMessage("State", value, subject) })
    : readMessage("RunFunctionResponse", value, subject);
}
