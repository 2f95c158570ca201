import type { Diagnostic } from "../../diagnostics/diagnostic.js";
import type { PlaybookEvent } from "../../playbooks/run/events.js";
import { printDiagnostics } from "../print.js";

/** Each with its host. A failure that the host survives is a warning. */
export function printFailures(event: PlaybookEvent, isVerbose: boolean): void {
  if (event.event !== "diagnostic" && event.event !== "result" && event.event !== "retry") return;
  const named = (found: Diagnostic): Diagnostic => ({ ...found, message: `${event.host}: ${found.message}` });
  if (event.event === "diagnostic") printDiagnostics([named(event.diagnostic)], isVerbose);
  else if (event.errors !== undefined && (event.event === "result" || isVerbose)) {
    const isSurvived = event.ignored || event.event === "retry";
    printDiagnostics(
      event.errors.map((found) => ({ ...named(found), severity: isSurvived ? "warning" : found.severity })),
      isVerbose,
    );
  }
}
