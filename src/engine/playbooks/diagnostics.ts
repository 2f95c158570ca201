import { type Diagnostic, formatPlace } from "../../diagnostics/diagnostic.js";
import type { PlaybookEvent } from "../../playbooks/run/events.js";

const withHost = (found: Diagnostic, host: string): Diagnostic => ({ ...found, message: `${host}: ${found.message}` });

/** Takes the diagnostics out of one run's events, each with the name of its host. */
export class HostDiagnostics {
  readonly #reported = new Set<string>();

  /** `isPreview` leaves out the failures that a host survives. Otherwise those are warnings. */
  constructor(
    private readonly isPreview: boolean,
    private readonly isVerbose: boolean,
  ) {}

  of(event: PlaybookEvent): Diagnostic[] {
    if (event.event === "diagnostic")
      return this.#isRepeat(event.diagnostic) ? [] : [withHost(event.diagnostic, event.host)];
    if (event.event !== "result" && !(event.event === "retry" && this.isVerbose)) return [];
    const errors = (event.errors ?? []).map((found) => withHost(found, event.host));
    if (!event.ignored && !event.caught && event.event === "result") return errors;
    return this.isPreview ? [] : errors.map((found) => ({ ...found, severity: "warning" }));
  }

  /** All hosts read the same lookup data, so a warning about that data is reported only once. */
  #isRepeat(diagnostic: Diagnostic): boolean {
    if (diagnostic.code !== "hiera" && diagnostic.code !== "interpolation") return false;
    const id = `${formatPlace(diagnostic)} ${diagnostic.message}`;
    const isRepeat = this.#reported.has(id);
    this.#reported.add(id);
    return isRepeat;
  }
}
