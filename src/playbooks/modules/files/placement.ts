import type { Asking } from "../../../plugin-api/asks.js";
import type { Verdict } from "../../../plugin-api/module.js";
import type { Attributes, FileInfo, WriteOptions } from "../../connections/host.js";
import { isPublicCommand, othersMayRead } from "../../connections/public-file.js";
import { directoryAsDestination, NOTES } from "../../connections/write-results.js";
import type { PredictedChanges } from "../../run/predicted-changes.js";
import { host, type QueryResult } from "../asks.js";
import { describeDiffering, differing } from "../attributes.js";
import { CallError } from "../contract.js";
import { inspect, refuseExposedSecret, requireAccounts, requireParent } from "./plan-checks.js";

/** Where a file goes and who may read it, wherever its content comes from. */
export interface Placement {
  readonly dest: string;
  readonly attributes: Attributes;
  readonly inPlace: boolean;
  /** Whether a secret went into the content, or its source is a file that not everyone may read. */
  readonly isPrivate: boolean;
  /** Like `isPrivate`, but false for a source that is private only because its whole checkout is. */
  readonly isSecret: boolean;
  readonly predicted: PredictedChanges | undefined;
}

export const writeOptions = ({ attributes, inPlace, isPrivate, isSecret }: Placement): WriteOptions => ({
  ...attributes,
  inPlace,
  isPrivate,
  isSecret,
});

/** Whether a verdict with these fields needs a write. A new file has no fields. */
export const needsWrite = (fields: readonly string[] | undefined): boolean =>
  fields === undefined || fields.includes("content") || fields.includes("type");

/** What a path leads to. */
export const targetOf = (found: FileInfo | null): FileInfo | undefined =>
  found?.type === "link" ? found.followed : (found ?? undefined);

/** The status of the destination. Throws if no file can be put there. */
export function* inspectDestination(placement: Placement, sizeToHash?: number): Asking<FileInfo | null> {
  const { dest, attributes, predicted } = placement;
  if (attributes.mode !== undefined && !othersMayRead(attributes.mode)) predicted?.addPrivate(dest);
  const found = yield* inspect(dest, predicted, sizeToHash);
  yield* requireAccounts(attributes, predicted);
  if (found === null) yield* requireParent(dest, predicted);
  if (targetOf(found)?.type === "directory") throw directoryAsDestination(dest);
  if (found?.type === "other") throw new CallError("the destination is not a regular file", { detail: dest });
  return found;
}

/** `isSame` says whether the destination has the wanted content, and `diff` describes the change if it has not. */
export function* compareDestination(
  placement: Placement,
  found: FileInfo | null,
  isSame: boolean,
  diff: (old: FileInfo | undefined) => Asking<Verdict["diff"]>,
): Asking<QueryResult> {
  const { attributes, inPlace } = placement;
  if (found === null) return { need: "create", diff: yield* diff(undefined), ...privacy(placement, undefined) };
  const old = targetOf(found);
  const fields = [...(isSame ? [] : ["content"]), ...(old === undefined ? [] : differing(attributes, old))];
  if (old !== undefined && fields.length === 0) return { need: "nothing" };
  // Whoever owns the directory may have planted the link, so nothing is changed through it.
  if (found.type === "link" && !inPlace) {
    const isPrivate = placement.isPrivate || (old?.type === "file" && !othersMayRead(old.mode));
    return {
      need: "modify",
      fields: ["type", ...fields],
      diff: "type: symbolic link -> file",
      ...privacy({ ...placement, isPrivate }, undefined),
    };
  }
  if (old !== undefined && isSame) return { need: "modify", fields, diff: describeDiffering(attributes, old) };
  if (old !== undefined) yield* checkExposure(placement, old);
  return { need: "modify", fields, diff: yield* diff(old), ...privacy(placement, old) };
}

/** A plan's notes on who may read the new content. In an apply, the write itself gives these notes. */
function privacy(placement: Placement, kept: FileInfo | undefined): Pick<QueryResult, "isPrivate" | "notes"> {
  const { dest, attributes, isPrivate, predicted } = placement;
  if (predicted === undefined) return {};
  const notes: string[] = [];
  if (isPrivate && attributes.mode === undefined) {
    if (kept === undefined) {
      notes.push(NOTES.private);
      predicted.addPrivate(dest);
    } else if (othersMayRead(kept.mode)) notes.push(NOTES.privateSource);
  }
  return { notes, isPrivate: isPrivate || predicted.isPrivate(dest) };
}

/** Lets a plan find what the write itself would refuse. */
function* checkExposure({ dest, attributes, isSecret, predicted }: Placement, old: FileInfo): Asking<void> {
  if (predicted === undefined || !isSecret || attributes.mode !== undefined) return;
  if (!othersMayRead(old.mode) || predicted.isPrivate(dest)) return;
  if ((yield* host.probe(isPublicCommand([dest]))).rc === 0) refuseExposedSecret(dest, predicted);
}
