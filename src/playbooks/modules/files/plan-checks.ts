import { posix } from "node:path";
import type { Asking } from "../../../plugin-api/asks.js";
import type { Attributes, FileInfo } from "../../connections/host.js";
import { directoryAsDestination, ExposedSecret, missingDirectory } from "../../connections/write-results.js";
import type { PredictedChanges } from "../../run/predicted-changes.js";
import { KnownAtApply } from "../../variables/pending.js";
import { host } from "../asks.js";
import { CallError } from "../contract.js";
import { lacksAccount } from "../tree-attributes.js";

// These checks let a plan report what an apply would find. An apply has no `predicted`, and the step itself fails.

/** The status of `path`. In a plan, throws `KnownAtApply` if an earlier task would change that path. */
export function* inspect(
  path: string,
  predicted: PredictedChanges | undefined,
  sizeToHash?: number,
): Asking<FileInfo | null> {
  const found = predicted?.changes(path) ? undefined : yield* host.stat(path, sizeToHash);
  if (found === undefined || (found === null && predicted?.makes(path)))
    throw new KnownAtApply("an earlier task changes this path");
  return found;
}

export function* requireParent(path: string, predicted: PredictedChanges | undefined): Asking<void> {
  if (path.endsWith("/")) throw directoryAsDestination(path);
  const parent = posix.dirname(path);
  if (predicted === undefined || predicted.mayChangeAnything || predicted.makes(parent)) return;
  const found = yield* host.stat(parent);
  if ((found?.followed ?? found)?.type !== "directory") throw missingDirectory(parent);
}

/** Refuses a secret for a file that anyone may read now, unless an earlier task may make the file private. */
export function refuseExposedSecret(path: string, predicted: PredictedChanges): never {
  if (!predicted.mayChangeAnything && !predicted.changes(path)) throw new ExposedSecret();
  throw new KnownAtApply("anyone may read the file that its secret is for, which an earlier task may change");
}

export function* requireAccounts({ owner, group }: Attributes, predicted: PredictedChanges | undefined): Asking<void> {
  if (predicted === undefined || predicted.mayChangeAnything) return;
  for (const [kind, name] of Object.entries({ user: owner, group })) {
    if (name !== undefined && (yield* lacksAccount(kind, name)))
      throw new CallError(`the host has no such ${kind}`, { detail: name, hint: `Create it first, with !${kind}.` });
  }
}
