import { availableParallelism } from "node:os";
import { failure } from "../../diagnostics/diagnostic.js";
import { CALL_LIMITS } from "./limits.js";

export interface RuntimeSettings {
  /** The time limit for one call of a plugin. */
  readonly seconds: number;
  /** The workers to use from the start. */
  readonly leastWorkers: number;
  readonly mostWorkers: number;
}

// Each worker may hold a call's full memory.
const MOST_WORKERS_BY_DEFAULT = 4;

export function runtimeSettings(environment: NodeJS.ProcessEnv): RuntimeSettings {
  const setting = (name: string, most: number, whole: boolean): number | undefined => {
    if (!environment[name]) return undefined;
    const number = Number(environment[name]);
    if (number > 0 && number <= most && (!whole || Number.isInteger(number))) return number;
    const message = `${name} must be a ${whole ? "whole " : ""}number above 0 and at most ${most}.`;
    throw failure("bad-setting", message, { hint: "Correct it or unset it." });
  };
  const workers = setting("KOMBUSTION_WORKERS", 64, true);
  return {
    seconds: setting("KOMBUSTION_PLUGIN_TIMEOUT", 3600, false) ?? CALL_LIMITS.seconds,
    leastWorkers: workers ?? 1,
    // One core is the main thread's.
    mostWorkers: workers ?? Math.max(1, Math.min(MOST_WORKERS_BY_DEFAULT, availableParallelism() - 1)),
  };
}
