import type { Diagnostic } from "../../diagnostics/diagnostic.js";
import type { Play, PlayStep } from "../language/model.js";
import type { RunContext } from "../run/context.js";
import type { HostState } from "../run/host-state.js";

/** One task on one host. */
export interface TaskContext extends PlayStep {
  readonly run: RunContext;
  readonly play: Play;
  readonly host: HostState;
  onDiagnostic(diagnostic: Diagnostic): void;
}
