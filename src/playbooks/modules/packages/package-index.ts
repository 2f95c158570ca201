import type { Asking, RunResult } from "../../../plugin-api/asks.js";
import type { PredictedChanges } from "../../run/predicted-changes.js";
import { exitFailure, host } from "../asks.js";
import { CallError } from "../contract.js";
import { withoutCredentials } from "../git/address.js";

/** A package manager's local copy of what its repositories offer. */
export interface PackageIndex {
  /** Shell text that sets `folder` to where the index is kept. */
  readonly locate: string;
  /** Shell text whose output changes when a repository is added or the index is emptied. It may use `$folder`. */
  readonly sources: string;
  /** Throws unless every repository was read. */
  refresh(): Asking<void>;
  /** The same into a temporary folder, leaving the host's own index as it is. */
  refreshInto?(scratch: string): Asking<void>;
}

// The tools' own files do not tell whether a refresh was complete, nor which repositories it covered.
const STAMP = '"$folder/kombustion-refreshed"';
const describeNow = ({ locate, sources }: PackageIndex): string =>
  `${locate}\nnow="$(date +%s) $({ ${sources}; } 2>/dev/null | cksum)"`;

/** Whether the last complete refresh was of today's repositories, and less than `seconds` ago. */
export function* isYoung(index: PackageIndex, seconds: number): Asking<boolean> {
  if (seconds === 0) return false;
  const { out } = yield* host.probe(["sh", "-c", `${describeNow(index)}; echo "$now"; cat ${STAMP}`]);
  const [, now, , then] = /^(\d+) (.+)\n(\d+) \2\n$/.exec(out) ?? [];
  const age = Number(now) - Number(then);
  return age >= 0 && age < seconds;
}

/** Only for an apply. The index is a cache and no task's subject, so refreshing it is no change, and a query may do it. */
export function* refresh(index: PackageIndex): Asking<void> {
  yield* host.probe(["sh", "-c", `${index.locate}\nrm -f ${STAMP}`]);
  yield* index.refresh();
  yield* host.probe(["sh", "-c", `${describeNow(index)}; mkdir -p "$folder" && echo "$now" >${STAMP}`]);
}

export function refreshFailure(program: string, result: RunResult, words = `${result.out}\n${result.err}`): CallError {
  if (result.rc === 127) return exitFailure(program, result);
  return new CallError(`${program} could not refresh the index`, {
    detail: withoutCredentials(words.trim()) || undefined,
  });
}

/** In a plan, what earlier tasks would have done to one index of one host. */
interface PredictedIndex {
  isRefreshed: boolean;
  hasOtherRepositories: boolean;
}

const predictions = new WeakMap<PredictedChanges, Map<PackageIndex, PredictedIndex>>();

export function predictedIndex(predicted: PredictedChanges, index: PackageIndex): PredictedIndex {
  const ofHost = predictions.get(predicted) ?? new Map<PackageIndex, PredictedIndex>();
  const found = ofHost.get(index) ?? { isRefreshed: false, hasOtherRepositories: false };
  predictions.set(predicted, ofHost.set(index, found));
  return found;
}
