import { groupBy } from "../../documents/group-by.js";
import { isFlow, isFlush, readsVariables } from "../language/flow.js";
import type { Play } from "../language/model.js";
import { type StepNode, stepsOf } from "../language/tree.js";
import { BlockEntry } from "../tasks/block-entry.js";
import { atTopLevel, type Participant, withLocals } from "../tasks/participant.js";
import { failureVariables, type TaskFailure, withoutFailure } from "../tasks/task-failure.js";
import { namesOf } from "../tasks/task-run.js";
import { BatchHandlers, type IsDue } from "./batch-handlers.js";
import type { RunContext } from "./context.js";
import type { PendingHandler } from "./events.js";
import { FailureLimit } from "./failure-limit.js";
import type { HostState } from "./host-state.js";
import type { OnceOutcomes } from "./run-once.js";
import { type Failures, type Position, StepRunner } from "./step-runner.js";

interface Frame extends Position {
  /** Whether the steps are in a `rescue` or an `always`. Those run to their end when failures stop the run. */
  readonly isCleanUp: boolean;
  /** Set while handlers run. */
  readonly isDue?: IsDue | undefined;
}

interface BatchResult {
  readonly stopped: string | undefined;
  readonly pending: readonly PendingHandler[];
  /** The hosts on which an interruption kept an `always` from finishing. */
  readonly alwaysNotRun: readonly HostState[];
}

/** Takes some hosts through a play together: each task runs on all of them before the next starts. */
export class Batch {
  readonly #limit: FailureLimit;
  readonly #steps: StepRunner;
  readonly #handlers: BatchHandlers;
  readonly #alwaysNotRun = new Set<HostState>();
  /** How often a stop has kept hosts from a step. */
  #cuts = 0;

  /** `where` names the batch and the play. */
  constructor(
    private readonly hosts: readonly HostState[],
    private readonly nodes: readonly StepNode[],
    private readonly play: Play,
    private readonly run: RunContext,
    private readonly once: OnceOutcomes,
    where: string,
  ) {
    this.#limit = new FailureLimit(hosts, play, where);
    this.#steps = new StepRunner(play, run, once, this.#limit);
    this.#handlers = new BatchHandlers(nodes, play, run);
  }

  async perform(): Promise<BatchResult> {
    const { hosts, run } = this;
    this.once.startBatch(hosts);
    for (const host of hosts) await this.#handlers.start(host);
    const frame = { hasRescue: false, isCleanUp: false };
    // A failure that an interruption kept from its rescue counts too.
    for (const host of (await this.#list(this.nodes, hosts.map(atTopLevel), frame)).keys()) host.hasFailed = true;
    const stopped = this.#limit.reason;
    const isCutShort = ({ hasFailed }: HostState): boolean => hasFailed || run.signal.aborted || stopped !== undefined;
    const pending = hosts.flatMap((host) =>
      run.settings.isPlanning && isCutShort(host) ? [] : this.#handlers.pendingOn(host),
    );
    return { stopped, pending, alwaysNotRun: run.settings.isPlanning ? [] : [...this.#alwaysNotRun] };
  }

  #isStopped({ isCleanUp }: Frame): boolean {
    const isStopped = this.run.signal.aborted || (this.#limit.reason !== undefined && !isCleanUp);
    if (isStopped) this.#cuts++;
    return isStopped;
  }

  /** Runs the nodes in order. A host that fails leaves the list. */
  async #list(nodes: readonly StepNode[], participants: readonly Participant[], frame: Frame): Promise<Failures> {
    const failures: Failures = new Map();
    let remaining = participants;
    for (const node of nodes) {
      if (remaining.length === 0 || this.#isStopped(frame)) break;
      const isHandler = this.#handlers.nodes.includes(node);
      const found = await (isHandler ? this.#handler(node, remaining, frame) : this.#node(node, remaining, frame));
      if (found.size > 0) remaining = remaining.filter(({ host }) => !found.has(host));
      addFailures(failures, found);
    }
    return failures;
  }

  /** Runs one whole handler. It stays pending on a host that fails in it, or that a stop keeps from its end. */
  async #handler(node: StepNode, participants: readonly Participant[], frame: Frame): Promise<Failures> {
    const { isDue = this.#handlers.isDueAtEnd } = frame;
    const finish = (host: HostState): void => this.#handlers.finish(node, host, isDue);
    const cuts = this.#cuts;
    const failures = await this.#node(node, participants, { ...frame, isDue }, finish);
    if (isFlow(node.step.task) && cuts === this.#cuts && !this.run.signal.aborted)
      for (const { host } of participants) if (!failures.has(host)) finish(host);
    if (failures.size > 0) for (const step of stepsOf(node)) this.once.forgetFailure(step);
    return failures;
  }

  async #node(
    node: StepNode,
    participants: readonly Participant[],
    frame: Frame,
    onDone?: (host: HostState) => void,
  ): Promise<Failures> {
    const { step } = node;
    const { isDue } = frame;
    const steps = stepsOf(node);
    const tasks = steps.filter(({ task }) => !isFlow(task));
    const due = isDue ? participants.filter(({ host }) => tasks.some((one) => isDue(one, host))) : participants;
    let failures: Failures = new Map();
    if (due.length > 0)
      failures = await (isFlow(step.task)
        ? this.#rounds(node, due, frame)
        : this.#steps.task(step, due, frame, onDone));
    // These hosts get what a `run_once` task saved for an earlier batch, even if none of them has come to it.
    for (const one of steps) this.once.pass(one, participants);
    return failures;
  }

  /** Takes hosts into a block, an include or a flush. Only an include with items has more than one round. */
  async #rounds(node: StepNode, participants: readonly Participant[], frame: Frame): Promise<Failures> {
    const { step } = node;
    const entry = new BlockEntry(step, this.play, this.run);
    if (readsVariables(step.task)) this.#steps.announce(step);
    const { answers, failures } = await this.#steps.entry(step, participants, frame, (one) => entry.rounds(one));
    for (let at = 0; ; at++) {
      const due = answers.flatMap((rounds) => rounds[at] ?? []).filter(({ host }) => !failures.has(host));
      if (due.length === 0 || this.#isStopped(frame)) return failures;
      if (at > 0) this.#steps.announce(step);
      const entered = await this.#steps.entry(step, due, frame, (one) => entry.enter(one));
      addFailures(failures, entered.failures);
      addFailures(failures, await this.#inside(node, entered.answers.flat(), frame));
    }
  }

  async #inside(node: StepNode, participants: readonly Participant[], frame: Frame): Promise<Failures> {
    const { step } = node;
    if (isFlush(step.task)) {
      // A handler sees nothing of the block or the include that flushes it.
      const hosts = participants.map(({ host }) => atTopLevel(host));
      return this.#list(this.#handlers.nodes, hosts, { ...frame, isDue: this.#handlers.isDueAt(step) });
    }
    if (step.task.tag === "block") return this.#block(node, participants, frame);
    const failures: Failures = new Map();
    for (const [file, nodes] of groupBy(node.tasks, (one) => one.step.task.within.at(-1)?.file)) {
      const choosing = participants.filter(
        (one) => file === undefined || one.unknown !== undefined || one.file === file,
      );
      addFailures(failures, await this.#list(nodes, choosing, frame));
    }
    return failures;
  }

  async #block(node: StepNode, participants: readonly Participant[], frame: Frame): Promise<Failures> {
    const { run } = this;
    const rescues = new Map(participants.map(({ host }) => [host, this.#rescueOf(host)]));
    const failures = await this.#list(node.tasks, participants, {
      ...frame,
      hasRescue: frame.hasRescue || node.rescue.length > 0,
    });
    const informed = participants.map((one) => {
      const failure = failures.get(one.host);
      return failure === undefined
        ? withoutFailure(one)
        : withLocals(one, failureVariables(failure, node.step.task, run));
    });
    const cleanUp = { ...frame, isCleanUp: true };
    if (node.rescue.length > 0) {
      const failed = informed.filter(({ host }) => failures.has(host));
      const unfailed = informed.filter(({ host }) => !failures.has(host));
      const again = await this.#list(node.rescue, failed, cleanUp);
      for (const { host } of run.signal.aborted ? [] : failed) {
        const failure = failures.get(host) as TaskFailure;
        if (again.has(host) || failure.isLost) continue;
        failures.delete(host);
        rescues.get(host)?.(failure);
      }
      addFailures(failures, again);
      this.#showStandby(node, unfailed);
    }
    addFailures(failures, await this.#list(node.always, informed, cleanUp));
    if (node.always.length > 0 && run.signal.aborted) for (const { host } of participants) this.#alwaysNotRun.add(host);
    return failures;
  }

  /** Call this as a host enters a block. The function that it gives takes back the host's failures since then. */
  #rescueOf(host: HostState): (failure: TaskFailure) => void {
    const { counts } = host;
    const { failed } = counts;
    const hadOnceFailure = this.#limit.hasOnceFailure(host);
    return ({ step }) => {
      if (failed === undefined) delete counts.failed;
      else counts.failed = failed;
      counts.rescued = (counts.rescued ?? 0) + 1;
      if (!hadOnceFailure) this.#limit.removeOnceFailure(host);
      this.run.emit({ event: "rescued", host: host.name, ...namesOf(step) });
    };
  }

  /** A plan cannot tell whether a task will fail, so it names the tasks that would follow. */
  #showStandby({ rescue }: StepNode, participants: readonly Participant[]): void {
    if (!this.run.settings.isPlanning || participants.length === 0) return;
    const hosts = participants.map(({ host }) => host.name);
    for (const step of rescue.flatMap(stepsOf))
      if (!isFlow(step.task) || isFlush(step.task)) this.run.emit({ event: "standby", hosts, ...namesOf(step) });
  }
}

/** A later failure replaces an earlier one, but a host that was lost stays so. */
function addFailures(failures: Failures, later: Failures): void {
  for (const [host, failure] of later) if (!failures.get(host)?.isLost) failures.set(host, failure);
}
