import { mapConcurrently } from "../../host/runtime/map-concurrently.js";
import type { Play, PlayStep } from "../language/model.js";
import { explainFailure } from "../tasks/failures.js";
import type { Participant } from "../tasks/participant.js";
import { isLost, type TaskFailure } from "../tasks/task-failure.js";
import { namesOf, runTask, type TaskOutcome } from "../tasks/task-run.js";
import { KnownAtApply } from "../variables/pending.js";
import type { RunContext } from "./context.js";
import type { TaskResult } from "./events.js";
import type { FailureLimit } from "./failure-limit.js";
import type { HostState } from "./host-state.js";
import type { OnceOutcomes } from "./run-once.js";

export type Failures = Map<HostState, TaskFailure>;

/** Where in the play a step is run. */
export interface Position {
  /** Whether a block around it has a rescue for a failure here. */
  readonly hasRescue: boolean;
}

/** Takes hosts through one step at a time, and reports it. */
export class StepRunner {
  constructor(
    private readonly play: Play,
    private readonly run: RunContext,
    private readonly once: OnceOutcomes,
    private readonly limit: FailureLimit,
  ) {}

  /** Runs a module's task. `onDone` is called for each host as soon as it has come through. */
  async task(
    step: PlayStep,
    participants: readonly Participant[],
    position: Position,
    onDone?: (host: HostState) => void,
  ): Promise<Failures> {
    const { run } = this;
    const failures: Failures = new Map();
    const settle = (host: HostState, failure: TaskFailure | undefined): void => {
      if (failure !== undefined) failures.set(host, failure);
      else if (!run.signal.aborted) onDone?.(host);
    };
    this.announce(step);
    if (step.task.runsOnce) await this.#runOnce(step, participants, position, settle);
    else {
      await mapConcurrently(participants, run.settings.threads, async (one) => {
        if (!run.signal.aborted) settle(one.host, (await this.#runOn(step, one, position)).failure);
      });
    }
    return this.#counted(failures, position);
  }

  /**
   * Asks each host's way into a block or an include, and gives the answers in the hosts' order. Only a host that is
   * skipped or fails is reported.
   */
  async entry(
    step: PlayStep,
    participants: readonly Participant[],
    position: Position,
    ask: (one: Participant) => Promise<Participant[]>,
  ): Promise<{ answers: Participant[][]; failures: Failures }> {
    const { run } = this;
    const failures: Failures = new Map();
    const answers = await mapConcurrently(participants, run.settings.threads, async (one) => {
      if (one.unknown !== undefined || run.signal.aborted) return [one];
      return ask(one).catch((error) => {
        if (error instanceof KnownAtApply) return [{ ...one, unknown: error }];
        const errors = explainFailure(error, step.task);
        failures.set(one.host, { step, errors, item: one.label, isLost: isLost(errors, undefined) });
        return [];
      });
    });
    for (const one of participants.filter((_, at) => answers[at]?.length === 0)) {
      const failure = failures.get(one.host);
      const caught = (position.hasRescue && !failure?.isLost) || undefined;
      this.#report(step, one, failure ? { status: "failed", errors: failure.errors, caught } : { status: "skipped" });
    }
    return { answers, failures: this.#counted(failures, position) };
  }

  /**
   * Tries the hosts in order until one is neither skipped nor lost before it could start. Every other host that is at
   * the same items of the includes around then shares that one's success or failure.
   */
  async #runOnce(
    step: PlayStep,
    participants: readonly Participant[],
    position: Position,
    settle: (host: HostState, failure: TaskFailure | undefined) => void,
  ): Promise<void> {
    const { once, run } = this;
    const tried = new Set<Participant>();
    const lost = new Map<Participant, TaskFailure>();
    for (const one of participants) {
      if (once.get(step, one.round) !== undefined || run.signal.aborted) continue;
      tried.add(one);
      const outcome = await this.#runOn(step, one, position);
      if (outcome.failure?.isLost && !outcome.hasStarted) lost.set(one, outcome.failure);
      else if (!outcome.wasSkipped) once.add(step, one.round, { ...outcome, ranOn: one.host });
    }
    once.pass(step, participants);
    for (const [{ host }, failure] of lost) settle(host, failure);
    for (const one of participants.filter((other) => !lost.has(other))) {
      const { host } = one;
      const { ranOn, failure } = once.get(step, one.round) ?? {};
      const caught = position.hasRescue || undefined;
      if (ranOn !== undefined && (!tried.has(one) || (failure !== undefined && host !== ranOn)))
        this.#report(step, one, {
          ...(failure ? { status: "failed", caught } : { status: "skipped" }),
          ranOn: ranOn.name,
        });
      if (failure !== undefined) this.limit.addOnceFailure(host, namesOf(step).task);
      settle(host, failure && { ...failure, isLost: failure.isLost && host === ranOn });
    }
  }

  async #runOn(step: PlayStep, one: Participant, { hasRescue }: Position): Promise<TaskOutcome> {
    const { run } = this;
    const names = namesOf(step);
    run.emit({ event: "start", host: one.host.name, ...names });
    const outcome = await runTask(step, one, this.play, run, hasRescue);
    run.emit({ event: "finish", host: one.host.name, ...names });
    return outcome;
  }

  #counted(failures: Failures, { hasRescue }: Position): Failures {
    for (const [host, { isLost }] of failures) host.hasFailed ||= isLost || !hasRescue;
    if (failures.size > 0) this.limit.test();
    return failures;
  }

  announce(step: PlayStep): void {
    const { file, line } = step.task.place;
    this.run.emit({ event: "task", ...namesOf(step), file, line });
  }

  #report(step: PlayStep, { host, label }: Participant, result: TaskResult): void {
    this.run.emit({ event: "result", host: host.name, ...namesOf(step), item: label, ...result });
  }
}
