import type { Diagnostic, Place } from "../diagnostics/diagnostic.js";
import { formatPath, type Path } from "../documents/value.js";
import type { Mismatch } from "./check.js";

/** Turns a mismatch into a diagnostic. `whole` names the value that was checked, for a mismatch at its root. */
export function describeMismatch(
  { severity, kind, path, message, hint }: Mismatch,
  whole: string,
  locate: (path: Path, part: "key" | "value") => Place,
): Omit<Diagnostic, "code"> {
  const place = locate(path, kind === "unknown-key" || kind === "missing-key" ? "key" : "value");
  return { severity, message: `${formatPath(path) || whole} ${message}.`, ...place, ...(hint && { hint }) };
}
