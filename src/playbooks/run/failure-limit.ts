import { counted } from "../../diagnostics/counted.js";
import type { Play } from "../language/model.js";
import type { HostState } from "./host-state.js";

/** Decides whether the failures in one batch stop the run. */
export class FailureLimit {
  /** Why the run stops. Once set, it stays. */
  reason: string | undefined;
  /** The hosts on which a `run_once` task has failed and has not been rescued so far, with that task's name. */
  readonly #onceFailed = new Map<HostState, string>();

  /** `where` names the batch and the play. */
  constructor(
    private readonly hosts: readonly HostState[],
    private readonly play: Play,
    private readonly where: string,
  ) {}

  addOnceFailure(host: HostState, task: string): void {
    this.#onceFailed.set(host, task);
  }

  hasOnceFailure(host: HostState): boolean {
    return this.#onceFailed.has(host);
  }

  removeOnceFailure(host: HostState): void {
    this.#onceFailed.delete(host);
  }

  /** Call this after each task in which a host has failed. A host that may yet be rescued does not count. */
  test(): void {
    const { hosts, where } = this;
    const limit = this.play.maxFailPercentage;
    const once = [...this.#onceFailed].find(([{ hasFailed }]) => hasFailed)?.[1];
    if (once !== undefined) this.reason ??= `The run_once task ${once} failed in ${where}, so the run stopped there.`;
    const failed = hosts.filter(({ hasFailed }) => hasFailed).length;
    if (limit === undefined || failed * 100 <= limit * hosts.length) return;
    this.reason ??= `${failed} of ${counted(hosts.length, "host")} failed in ${where}, which is over its max_fail_percentage of ${limit}, so the run stopped there.`;
  }
}
