import { isFlow, readsVariables } from "../language/flow.js";
import type { Play, PlayStep } from "../language/model.js";
import { mayNotify } from "../language/notify.js";
import { type StepNode, stepsOf } from "../language/tree.js";
import type { RunContext } from "./context.js";
import type { PendingHandler } from "./events.js";
import type { HostState } from "./host-state.js";
import { subscriptionsOf } from "./select.js";

/** Whether a step of a handler is to run on a host. */
export type IsDue = (step: PlayStep, host: HostState) => boolean;

/** An include or a block that only gathers handlers. Each of those is done with by itself. */
const isOnlyGrouping = ({ step: { task }, rescue, always }: StepNode): boolean =>
  isFlow(task) && rescue.length + always.length === 0 && !readsVariables(task);

export const ungrouped = (node: StepNode): StepNode[] =>
  node.step.isHandler && isOnlyGrouping(node) ? node.tasks.flatMap(ungrouped) : [node];

/** Which handlers are due on the hosts of one batch, and when a notification has been dealt with. */
export class BatchHandlers {
  readonly nodes: readonly StepNode[];
  /** The last handler of each subscription. */
  readonly #last = new Map<string, StepNode>();
  /** The subscriptions that have a handler which `--tags` leaves out. */
  readonly #partial: ReadonlySet<string>;
  /** What each host had pending before its first task. */
  readonly #carried = new Map<HostState, Set<string>>();
  /** The subscriptions that stay pending, though all their selected handlers have run. */
  readonly #leftOver = new Map<HostState, Set<string>>();

  constructor(
    nodes: readonly StepNode[],
    private readonly play: Play,
    private readonly run: RunContext,
  ) {
    this.nodes = nodes.filter(({ step }) => step.isHandler);
    for (const node of this.nodes) for (const name of subscriptionsOf(stepsOf(node))) this.#last.set(name, node);
    const selected = new Set(this.nodes.flatMap(stepsOf));
    this.#partial = subscriptionsOf(play.steps.filter((step) => !selected.has(step) && !isFlow(step.task)));
  }

  async start(host: HostState): Promise<void> {
    await this.run.handlers.startPlay(host, this.play, this.run);
    if (host.notified.size > 0) this.#carried.set(host, new Set(host.notified));
  }

  /** After the play's tasks, a handler with no subscription runs too. */
  readonly isDueAtEnd: IsDue = ({ task }, { notified }) =>
    task.subscription === undefined || notified.has(task.subscription);

  /**
   * What an earlier run left pending waits until the tasks that notify it have had their turn. One of them may mend
   * what made the handler fail, and an earlier flush would fail the host before that, on every run.
   */
  isDueAt(flush: PlayStep): IsDue {
    const steps = this.play.steps.filter(({ isHandler }) => !isHandler);
    const waits = (name: string): boolean =>
      steps.findIndex(({ task }) => mayNotify(task, name)) > steps.indexOf(flush);
    const waiting = new Set([...this.#last.keys()].filter(waits));
    return ({ task: { subscription: name } }, host) =>
      name !== undefined && host.notified.has(name) && !(waiting.has(name) && this.#carried.get(host)?.has(name));
  }

  /** Call this when a host has come through a handler. `isDue` is what chose the handlers to run. */
  finish(node: StepNode, host: HostState, isDue: IsDue): void {
    for (const step of stepsOf(node)) {
      const name = step.task.subscription;
      if (name === undefined || this.#last.get(name) !== node || !isDue(step, host)) continue;
      host.notified.delete(name);
      this.#carried.get(host)?.delete(name);
      if (this.#partial.has(name)) this.#leftOver.set(host, (this.#leftOver.get(host) ?? new Set()).add(name));
      else this.run.handlers.finish(name, host, this.run);
    }
  }

  pendingOn(host: HostState): PendingHandler[] {
    const { settings, handlers } = this.run;
    return Array.from(new Set([...(this.#leftOver.get(host) ?? []), ...host.notified]), (name) => ({
      host: host.name,
      play: this.play.name,
      notify: name,
      unrecorded: settings.isPlanning || handlers.isRecorded(name, host) ? undefined : true,
    }));
  }
}
