import type { PredictedChanges } from "../run/predicted-changes.js";
import { KnownAtApply } from "../variables/pending.js";

/**
 * In a plan, the state in which a module's earlier tasks would leave the files that it edits. Without it, only the first
 * of several edits to one file could be shown.
 */
export class PlannedFiles<State> {
  readonly #hosts = new WeakMap<PredictedChanges, Map<string, { state: State; revision: number }>>();

  /** Undefined if the module has planned no edit, or another task would have changed the file since. */
  peek(predicted: PredictedChanges | undefined, path: string): State | undefined {
    const planned = predicted && this.#hosts.get(predicted)?.get(path);
    return planned?.revision === predicted?.revisionOf(path) ? planned?.state : undefined;
  }

  /** Like `peek`, but throws `KnownAtApply` if another task would have been the last to change the file. */
  get(predicted: PredictedChanges | undefined, path: string): State | undefined {
    const state = this.peek(predicted, path);
    if (state === undefined && predicted?.changes(path)) throw new KnownAtApply("an earlier task changes this path");
    return state;
  }

  set(predicted: PredictedChanges | undefined, path: string, state: State): void {
    if (predicted === undefined) return;
    predicted.add(path);
    const planned = { state, revision: predicted.revisionOf(path) };
    this.#hosts.set(predicted, (this.#hosts.get(predicted) ?? new Map()).set(path, planned));
  }
}
