import { type Diagnostic, formatPlace } from "../../diagnostics/diagnostic.js";
import type { Frame } from "../frame.js";

export type Warn = (frame: Frame, found: Diagnostic) => void;

/** Reports each warning once. `given` holds those that have been reported. */
export function warnOnce(given = new Set<string>()): Warn {
  return ({ journal }, found) => {
    const id = `${formatPlace(found)} ${found.message}`;
    if (!given.has(id)) journal.report({ ...found, severity: "warning" });
    given.add(id);
  };
}
