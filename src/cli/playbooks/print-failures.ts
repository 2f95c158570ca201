import { type Diagnostic, formatPlace } from "../../diagnostics/diagnostic.js";
import type { PlaybookEvent } from "../../playbooks/run/events.js";
import { printDiagnostics } from "../print.js";

export const withHost = (found: Diagnostic, host: string): Diagnostic => ({
  ...found,
  message: `${host}: ${found.message}`,
});

/** All hosts read the same lookup data, and a doubt about it is worth saying once. */
export function repeatFinder(): (event: PlaybookEvent) => boolean {
  const said = new Set<string>();
  return (event) => {
    if (event.event !== "diagnostic" || !["hiera", "interpolation"].includes(event.diagnostic.code)) return false;
    const id = `${formatPlace(event.diagnostic)} ${event.diagnostic.message}`;
    const isRepeat = said.has(id);
    said.add(id);
    return isRepeat;
  };
}

/** Each with its host. A failure that the host survives is a warning. */
export function printFailures(event: PlaybookEvent, isVerbose: boolean): void {
  if (event.event !== "diagnostic" && event.event !== "result" && event.event !== "retry") return;
  const named = (found: Diagnostic): Diagnostic => withHost(found, event.host);
  if (event.event === "diagnostic") printDiagnostics([named(event.diagnostic)], isVerbose);
  else if (event.errors !== undefined && (event.event === "result" || isVerbose)) {
    const isSurvived = event.ignored || event.event === "retry";
    printDiagnostics(
      event.errors.map((found) => ({ ...named(found), severity: isSurvived ? "warning" : found.severity })),
      isVerbose,
    );
  }
}
