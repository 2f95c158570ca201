import type { Asking } from "../../../plugin-api/asks.js";
import type { Done, Verdict } from "../../../plugin-api/module.js";
import type { PredictedChanges } from "../../run/predicted-changes.js";
import { KnownAtApply } from "../../variables/pending.js";
import { type BuiltIn, CallError } from "../contract.js";
import { uncertainInPlan } from "../differences.js";
import { inScratch } from "../scratch.js";
import { type PackageParams, packageKeys, readTask, UPGRADE, type Wanted } from "./keys.js";
import { isYoung, predictedIndex, refresh } from "./package-index.js";
import type { PackageTool, Scratch, Transaction } from "./tool.js";
import { findInstalled, findTransaction, needsIndex, type Present, verdictOn } from "./transaction.js";

export interface PackageAction extends Wanted {
  readonly predicted: PredictedChanges | undefined;
  /** What the last query found to do. */
  transaction?: Transaction;
}

const namesOf = ({ packages }: Wanted): string[] => packages.map(({ name }) => name);

function* isRefreshDue({ index }: PackageTool, { maxAge }: Wanted): Asking<boolean> {
  return maxAge !== undefined && !(yield* isYoung(index, maxAge));
}

/** The query with a dry run, on a refreshed copy of the index if there is a `scratch`. */
function* dryRun(tool: PackageTool, wanted: Wanted, present: Present, scratch?: Scratch): Asking<Verdict> {
  if (scratch !== undefined && tool.index.refreshInto) yield* tool.index.refreshInto(scratch);
  const transaction = yield* findTransaction(tool, wanted, present, scratch);
  if (transaction.operations.length === 0) return { need: "nothing" };
  return verdictOn(wanted, transaction, yield* tool.simulate(transaction, scratch));
}

function* plan(tool: PackageTool, wanted: Wanted, predicted: PredictedChanges): Asking<Verdict> {
  const earlier = predictedIndex(predicted, tool.index);
  const isFirstRefresh = !earlier.isRefreshed && !earlier.hasOtherRepositories && (yield* isRefreshDue(tool, wanted));
  earlier.isRefreshed ||= isFirstRefresh;
  const present = yield* findInstalled(tool, namesOf(wanted));
  const usesIndex = needsIndex(wanted, present);
  if (usesIndex && earlier.hasOtherRepositories)
    throw new KnownAtApply(`an earlier task changes the repositories that may offer ${namesOf(wanted).join(", ")}`);
  if (!isFirstRefresh && !(earlier.isRefreshed && usesIndex)) return yield* dryRun(tool, wanted, present);
  if (tool.index.refreshInto) return yield* inScratch((scratch) => dryRun(tool, wanted, present, scratch));
  if (usesIndex) throw new KnownAtApply(`the index is refreshed first, and may change ${namesOf(wanted).join(", ")}`);
  return yield* dryRun(tool, wanted, present);
}

/** An apply needs no dry run, because the change itself would fail. */
function* query(tool: PackageTool, action: PackageAction): Asking<Verdict> {
  const present = yield* findInstalled(tool, namesOf(action));
  if (yield* isRefreshDue(tool, action)) {
    // If the upgrade failed after the refresh, the next install would be a partial upgrade.
    if (action.upgradesSystem) yield* inScratch((scratch) => dryRun(tool, action, present, scratch));
    yield* refresh(tool.index);
  }
  action.transaction = yield* findTransaction(tool, action, present);
  return verdictOn(action, action.transaction);
}

/**
 * Queries again after the change. A package manager may exit with 0 having done nothing, as when an upgrade is blocked.
 */
function* change(tool: PackageTool, action: PackageAction): Asking<Done> {
  yield* tool.perform(action.transaction as Transaction);
  const left = yield* findTransaction(tool, action, yield* findInstalled(tool, namesOf(action)));
  if (left.operations.length === 0) return {};
  if (left.operations.every(({ found }) => found === undefined)) {
    const names = left.operations.map(({ name }) => name).join(" or ");
    return { message: `No installed package has the name ${names}, so the task will report a change on every run.` };
  }
  throw new CallError("the package manager reported success, but did not make the change", {
    detail: String(verdictOn(action, left).diff),
  });
}

export function packageModule(tool: PackageTool): BuiltIn<PackageParams, PackageAction> {
  const keys = packageKeys(tool.versions);
  const step = (action: PackageAction): Asking<Done> => change(tool, action);
  return {
    description: tool.description,
    properties: tool.systemUpgrade ? { ...keys, properties: { ...keys.properties, upgrade: UPGRADE } } : keys,
    check: (task) => void readTask(tool, task),
    prepare: async (task, { predicted }) => ({ ...readTask(tool, task), predicted }),
    query: (action) => uncertainInPlan(action.predicted ? plan(tool, action, action.predicted) : query(tool, action)),
    create: step,
    modify: step,
    remove: step,
  };
}
