import { type Diagnostic, KombustionError } from "../diagnostics/diagnostic.js";

/** How an operation rejects. `result` is there if the operation ran to its end, as when one stack of several fails. */
export class OperationError extends KombustionError {
  constructor(
    diagnostics: readonly Diagnostic[],
    readonly result?: unknown,
  ) {
    super(diagnostics);
  }
}
