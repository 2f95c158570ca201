import { posix } from "node:path";
import type { Asking } from "../../../plugin-api/asks.js";
import { quotePath } from "../../connections/quote.js";
import { differing } from "../attributes.js";
import { type ByteText, quoteBytes, showBytes } from "../byte-text.js";
import { findSharedFolders, isLeftAlone, leftAloneNote, listed, type Sharing } from "../shared-folders.js";
import { attributesFor } from "./changes.js";
import type { Wanted } from "./selection.js";
import type { Found } from "./survey.js";

interface Options {
  readonly dest: string;
  /** Whether the task gives a mode, in place of the archive's. */
  readonly hasMode: boolean;
  readonly isSecret: boolean;
}

/** The bits that a mode may give: the group or others get nothing new unless they can read already. */
const allowedBy = (mode: number): number => mode | 0o7700 | (mode & 0o040 ? 0o070 : 0) | (mode & 0o004 ? 0o007 : 0);

/** `all`, less what would open a closed path of the host, or give away a folder that is not the archive's alone. */
export function* sparingExisting(
  all: ReadonlyMap<ByteText, Wanted>,
  present: ReadonlyMap<ByteText, Found>,
  { dest, hasMode, isSecret }: Options,
): Asking<{ wanted: Map<ByteText, Wanted>; notes: string[] }> {
  const sameType = (path: ByteText): Found | undefined =>
    present.get(path)?.type === all.get(path)?.type ? present.get(path) : undefined;
  const fieldsOf = (path: ByteText): string[] =>
    differing(attributesFor(all.get(path) as Wanted, present.get(path)), { ...(present.get(path) as Found), size: 0 });
  const folders = [...all.keys()].filter((path) => sameType(path)?.type === "directory");
  let shared = new Map<ByteText, Sharing>();
  if (folders.some((path) => fieldsOf(path).length > 0)) {
    const words = folders.map((path) => ({ path, word: `${quotePath(dest)}/${quoteBytes(path)}` }));
    shared = yield* findSharedFolders(words, present.keys());
  }

  const wanted = new Map<ByteText, Wanted>();
  const [closed, leftAlone]: [ByteText[], ByteText[]] = [[], []];
  /** Folders that the archive closes and that stay open, so what is in them is closed instead. */
  const open = new Set<ByteText>();
  for (const [path, entry] of all) {
    const found = sameType(path);
    let mode = open.has(posix.dirname(path)) ? entry.mode & 0o7770 : entry.mode;
    if (found?.type === "directory" && isLeftAlone(shared.get(path), fieldsOf(path))) {
      if (fieldsOf(path).length > 0) leftAlone.push(path);
      if (found.mode & ~mode & 0o001) open.add(path);
      wanted.set(path, { ...entry, owner: undefined, group: undefined, isImplied: true });
      continue;
    }
    if (found?.type === "directory" ? !entry.isImplied : found?.type === "file" && !hasMode) {
      const old = (found as Found).mode;
      if (mode & ~allowedBy(old)) closed.push(path);
      mode &= shared.has(path) && !hasMode ? old | 0o700 : allowedBy(old);
    }
    wanted.set(path, { ...entry, mode });
  }
  const named = (paths: ByteText[]): string => listed(paths.map(showBytes), !isSecret);
  const notes = [
    ...(closed.length > 0 ? [`Kept private: ${named(closed)}. To open one, give it a mode in a task of its own.`] : []),
    ...(leftAlone.length > 0 ? [leftAloneNote(named(leftAlone))] : []),
  ];
  return { wanted, notes };
}
