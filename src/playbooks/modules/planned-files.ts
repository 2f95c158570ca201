import type { PredictedChanges } from "../run/predicted-changes.js";
import { KnownAtApply } from "../variables/pending.js";

/**
 * In a plan, the state in which a module's earlier tasks would leave the files that it edits. Without it, only the first
 * of several edits to one file could be shown.
 */
export class PlannedFiles<State> {
  readonly #hosts = new WeakMap<PredictedChanges, Map<string, State>>();

  peek(predicted: PredictedChanges | undefined, path: string): State | undefined {
    return predicted && this.#hosts.get(predicted)?.get(path);
  }

  /** Like `peek`, but throws `KnownAtApply` if only another module would have changed the file. */
  get(predicted: PredictedChanges | undefined, path: string): State | undefined {
    const state = this.peek(predicted, path);
    if (state === undefined && predicted?.changes(path)) throw new KnownAtApply("an earlier task changes this path");
    return state;
  }

  set(predicted: PredictedChanges | undefined, path: string, state: State): void {
    if (predicted === undefined) return;
    predicted.add(path);
    this.#hosts.set(predicted, (this.#hosts.get(predicted) ?? new Map()).set(path, state));
  }
}
