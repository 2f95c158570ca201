import type { Asking } from "../../../plugin-api/asks.js";
import { CallError } from "../contract.js";
import type { Clone, CloneState } from "./clone.js";

/** Whether `tip` has commits that `local` lacks. Throws if the two are known to have diverged. */
export function* isBehind(clone: Clone, local: string, tip: string): Asking<boolean> {
  const base = yield* clone.mergeBase(local, tip);
  if (base === tip) return false;
  if (base === undefined || base === local) return true;
  throw new CallError("the local branch and the repository's have diverged", {
    hint: "Merge or reset it on the host, or remove the clone.",
  });
}

/**
 * Refuses commits that the local branch fetched and `tip` lacks, which would otherwise pass for work done on the host.
 * They come from an earlier `repo`, or from before a forced push. A tip that is not fetched yet cannot be judged.
 */
export function* requireNothingWithdrawn(
  clone: Clone,
  state: CloneState,
  branch: string,
  tip: string,
  isOtherRepository: boolean,
): Asking<void> {
  const local = state.commits.get(branch);
  const fetched = state.fetched.get(branch) ?? (isOtherRepository ? local : undefined);
  if (local === undefined || fetched === undefined || local === tip || (fetched === tip && !isOtherRepository)) return;
  const received = (yield* clone.mergeBase(local, fetched)) || local;
  const kept = yield* clone.mergeBase(received, tip);
  if (kept === undefined || kept === received) return;
  const cause = isOtherRepository
    ? "the clone holds commits of its earlier origin, which `repo` lacks"
    : "the clone holds commits that have been taken off the repository's branch";
  throw new CallError(cause, {
    hint: `Remove the clone, or run \`git reset --keep ${tip.slice(0, 12)}\` on its branch ${branch}.`,
  });
}
