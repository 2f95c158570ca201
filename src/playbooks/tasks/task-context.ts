import { type Diagnostic, formatPlace } from "../../diagnostics/diagnostic.js";
import type { Play, PlayStep } from "../language/model.js";
import type { RunContext } from "../run/context.js";
import type { HostState } from "../run/host-state.js";
import type { Layer } from "../variables/layer.js";
import type { Participant } from "./participant.js";

/** One task on one host. */
export interface TaskContext extends PlayStep {
  readonly run: RunContext;
  readonly play: Play;
  readonly host: HostState;
  readonly locals: Layer;
  readonly participant: Participant;
  /** What the task has saved or set so far. */
  readonly assigned: readonly Layer[];
  /** Sets variables of the host for the rest of the run. */
  assign(variables: Layer): void;
  onDiagnostic(diagnostic: Diagnostic): void;
}

export function taskContext(step: PlayStep, participant: Participant, play: Play, run: RunContext): TaskContext {
  const { host, locals } = participant;
  const reported = new Set<string>();
  const assigned: Layer[] = [];
  // This runs for every task on every host, where a spread is measurably slower.
  return {
    task: step.task,
    use: step.use,
    isHandler: step.isHandler,
    run,
    play,
    host,
    locals,
    participant,
    assigned,
    assign(variables) {
      assigned.push(variables);
      host.assign(variables);
    },
    // Rendering may restart, so a diagnostic that was already reported is dropped.
    onDiagnostic(diagnostic) {
      const id = `${formatPlace(diagnostic)} ${diagnostic.message}`;
      if (!reported.has(id)) run.emit({ event: "diagnostic", host: host.name, diagnostic });
      reported.add(id);
    },
  };
}
