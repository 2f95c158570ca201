import { type Context, createContext, Script } from "node:vm";
import { failure } from "../diagnostics/diagnostic.js";
import { errorCode } from "../diagnostics/system-error.js";

const PATTERN_SECONDS = 2;

let runner: { context: Context; script: Script } | undefined;
let isRunning = false;

/** Runs `work`, which matches patterns. Only a script's time-out can interrupt a regular expression. */
export function withinPatternLimit<T>(work: () => T): T {
  if (isRunning) return work();
  runner ??= { context: createContext(), script: new Script("work()") };
  runner.context.work = work;
  isRunning = true;
  try {
    return runner.script.runInContext(runner.context, { timeout: PATTERN_SECONDS * 1000 });
  } catch (error) {
    if (errorCode(error) !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    throw failure("pattern-time-limit", `A pattern ran past the time limit of ${PATTERN_SECONDS} s.`, {
      hint: "It probably backtracks without end. Avoid a repeat inside a repeat, such as (a+)+.",
    });
  } finally {
    isRunning = false;
    runner.context.work = undefined;
  }
}
