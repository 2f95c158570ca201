import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { child, type Mapping, type Value } from "../documents/value.js";

/** What a step needs from whoever runs it. */
export interface Running {
  /** Logs, notices and debug output, with no secret in them. */
  onDiagnostic(diagnostic: Diagnostic): void;
  /** Turns debug output on, whatever the request says. */
  readonly debugs?: boolean | undefined;
  /** What the debug annotation on a composite turns on. `partial` leaves out what its author may have no right to. */
  readonly annotationLogs?: "all" | "partial" | undefined;
  /** Messages beside the request whose secrets must not be shown either. */
  readonly confidential?: Value | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** Takes a RunFunctionRequest and gives a whole RunFunctionResponse, as `readMessage` spells them. It throws its failure. */
export type Step = (request: Mapping, running: Running) => Promise<Mapping>;

/** The fields of a request that answer a step's requirements. */
export const REQUIRED_FIELDS = ["requiredResources", "extraResources", "requiredSchemas"];

export const FATAL = "SEVERITY_FATAL";

export const resultsOf = (response: Mapping): Mapping[] => (response.get("results") ?? []) as Mapping[];

export const isFatal = (response: Mapping): boolean =>
  resultsOf(response).some((result) => child(result, "severity") === FATAL);

/** Those of `keys` that the message has. */
export function pick(message: Mapping, keys: readonly string[]): Mapping {
  return new Map([...message].filter(([key]) => keys.includes(key)));
}
