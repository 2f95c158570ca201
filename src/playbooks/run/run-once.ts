import type { PlayStep } from "../language/model.js";
import type { Participant } from "../tasks/participant.js";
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

interface StepOutcomes {
  /** By `Participant.round`. */
  readonly byRound: Map<string, Stored>;
  /** The outcome that each host was given last. */
  readonly latest: Map<HostState, Stored>;
  /** The hosts that have got the outcome for an item of their own. That for another host's item must not replace it. */
  readonly served: Set<HostState>;
}

/** The `run_once` tasks that have run in one play, in any of its batches. */
export class OnceOutcomes {
  readonly #outcomes = new Map<PlayStep, StepOutcomes>();
  /** The hosts of this batch and the earlier ones. */
  readonly #started: HostState[] = [];
  #batch: readonly HostState[] = [];

  startBatch(hosts: readonly HostState[]): void {
    this.#batch = hosts;
    for (const host of hosts) this.#started.push(host);
  }

  get(step: PlayStep, round: string): OnceOutcome | undefined {
    return this.#outcomes.get(step)?.byRound.get(round);
  }

  add(step: PlayStep, round: string, outcome: OnceOutcome): void {
    const outcomes = this.#outcomes.get(step) ?? { byRound: new Map(), latest: new Map(), served: new Set() };
    const stored = { ...outcome, holders: new Set([outcome.ranOn]) };
    this.#outcomes.set(step, outcomes);
    outcomes.byRound.set(round, stored);
    outcomes.latest.set(outcome.ranOn, stored);
    if (round !== "") outcomes.served.add(outcome.ranOn);
    share(outcomes, stored, this.#started);
  }

  /**
   * Gives each participant what the step saved or set for its items, and the rest of the batch what it did in an earlier
   * one. That waits until the batch has come as far, so that the tasks before the step see the same variables in every
   * batch.
   */
  pass(step: PlayStep, participants: readonly Participant[]): void {
    const outcomes = this.#outcomes.get(step);
    if (outcomes === undefined) return;
    for (const { host, round } of participants) {
      const stored = outcomes.byRound.get(round);
      if (stored === undefined || round === "") continue;
      outcomes.served.add(host);
      if (outcomes.latest.get(host) !== stored) give(outcomes, stored, host);
    }
    const rounds = [...new Set(participants.map(({ round }) => round))];
    for (const [at, stored] of outcomes.byRound)
      if (rounds.some((round) => at.startsWith(round))) share(outcomes, stored, this.#batch);
  }

  /** Lets the step be tried again if it has failed. */
  forgetFailure(step: PlayStep): void {
    const rounds = this.#outcomes.get(step)?.byRound;
    for (const [round, { failure }] of rounds ?? []) if (failure !== undefined) rounds?.delete(round);
  }
}

function share(outcomes: StepOutcomes, stored: Stored, hosts: readonly HostState[]): void {
  for (const host of hosts) if (!stored.holders.has(host) && !outcomes.served.has(host)) give(outcomes, stored, host);
}

function give({ latest }: StepOutcomes, stored: Stored, host: HostState): void {
  for (const variables of stored.assigned) host.assign(variables);
  stored.holders.add(host);
  latest.set(host, stored);
}
