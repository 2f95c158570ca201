import type { PlayStep } from "../language/model.js";
import type { TaskOutcome } from "../tasks/task-run.js";
import type { HostState } from "./host-state.js";

/** What a `run_once` task came to on the host that ran it. */
export interface OnceOutcome extends TaskOutcome {
  readonly ranOn: HostState;
}

interface Stored extends OnceOutcome {
  /** The hosts that have what it saved or set. */
  readonly holders: Set<HostState>;
}

/** The `run_once` tasks that have run in one play, in any of its batches. */
export class OnceOutcomes {
  /** By step, and then by the round of the includes that loop around it. */
  readonly #outcomes = new Map<PlayStep, Map<string, Stored>>();
  /** The hosts of this batch and the earlier ones. */
  readonly #started: HostState[] = [];
  #batch: readonly HostState[] = [];

  startBatch(hosts: readonly HostState[]): void {
    this.#batch = hosts;
    for (const host of hosts) this.#started.push(host);
  }

  get(step: PlayStep, round: string): OnceOutcome | undefined {
    return this.#outcomes.get(step)?.get(round);
  }

  add(step: PlayStep, round: string, outcome: OnceOutcome): void {
    const stored = { ...outcome, holders: new Set([outcome.ranOn]) };
    this.#outcomes.set(step, (this.#outcomes.get(step) ?? new Map()).set(round, stored));
    share(stored, this.#started);
  }

  /**
   * Gives this batch what the step saved or set in an earlier one. That waits until the batch has come as far, so that
   * the tasks before the step see the same variables in every batch.
   */
  pass(step: PlayStep, round: string): void {
    for (const [at, stored] of this.#outcomes.get(step) ?? []) if (at.startsWith(round)) share(stored, this.#batch);
  }

  /** Lets the step be tried again if it has failed. */
  forgetFailure(step: PlayStep): void {
    const rounds = this.#outcomes.get(step);
    for (const [round, { failure }] of rounds ?? []) if (failure !== undefined) rounds?.delete(round);
  }
}

function share({ assigned, holders }: Stored, hosts: readonly HostState[]): void {
  for (const host of hosts) {
    if (!holders.has(host)) for (const variables of assigned) host.assign(variables);
    holders.add(host);
  }
}
