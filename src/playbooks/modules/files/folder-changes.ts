import type { Asking } from "../../../plugin-api/asks.js";
import type { Attributes, EntryInfo } from "../../connections/host.js";
import { othersMayRead } from "../../connections/public-file.js";
import { quotePath } from "../../connections/quote.js";
import type { PredictedChanges } from "../../run/predicted-changes.js";
import type { SourceEntry, SourceTree } from "../../tasks/source-tree.js";
import { KnownAtApply } from "../../variables/pending.js";
import { host } from "../asks.js";
import { differing } from "../attributes.js";
import { CallError, NOT_YET } from "../contract.js";
import { findSharedFolders, isLeftAlone } from "../shared-folders.js";
import { targetOf } from "./placement.js";

export interface FolderCopy {
  readonly tree: SourceTree;
  readonly dest: string;
  /** The path of the tree's top on the host: `dest`, or a folder in it. */
  readonly root: string;
  readonly attributes: Attributes;
  readonly directoryMode: number | undefined;
  readonly inPlace: boolean;
  /** False in a checkout in which every file is private. */
  readonly modesMarkSecrets: boolean;
  readonly predicted: PredictedChanges | undefined;
}

/** One path of the copy, as it is and as it should be. */
export interface PathState {
  readonly path: string;
  readonly entry: SourceEntry;
  readonly found: EntryInfo | null;
  /** With no mode, an old path keeps its own, and a new one follows the umask. */
  readonly wanted: Attributes;
  /** What differs. It is empty if the path is as it should be. */
  readonly fields: readonly string[];
  readonly isPrivate: boolean;
  readonly isSecret: boolean;
  /** Whether it gets less than the given mode or the umask would allow, so that it stays private. */
  readonly isKeptPrivate: boolean;
  /** Whether it is `dest` or a folder above that. Those are made if they are missing, and otherwise left alone. */
  readonly isOuter: boolean;
  /** Whether it is a folder that keeps its attributes, as it is not the copy's alone. */
  readonly isShared?: boolean;
}

const PLAIN_FOLDER: SourceEntry = { type: "directory", name: "", isPrivate: false, isCredential: false };

/** `..` is left alone, because it may follow a link. */
export const below = (folder: string, name: string): string => (name ? `${folder.replace(/\/$/, "")}/${name}` : folder);

/** Compares the tree with the host. Throws, before anything is changed, if some path cannot be made to match. */
export function* compareFolder(copy: FolderCopy): Asking<PathState[]> {
  const { tree, dest, root, inPlace, predicted } = copy;
  const parents = Array.from(root.matchAll(/(?<=[^/])\//g), ({ index }) => root.slice(0, index));
  const wanted = [
    ...parents.map((path) => ({ path, entry: PLAIN_FOLDER, isOuter: true })),
    ...tree.entries.map((entry) => {
      const path = below(root, entry.name);
      return {
        path,
        entry,
        isOuter: path === dest,
        sizeToHash: entry.type === "file" ? entry.content.size : undefined,
      };
    }),
  ];
  const statuses = yield* host.statAll(wanted);
  const states: PathState[] = [];
  for (const [at, { path, entry, isOuter }] of wanted.entries()) {
    let found = statuses[at] ?? null;
    const isMadeEarlier = found === null && predicted?.makes(path);
    if (!isOuter && (isMadeEarlier || predicted?.changes(path)))
      throw new KnownAtApply("an earlier task changes a path in this folder");
    if (found?.type === "link" && (isOuter || (inPlace && entry.type === "file")))
      found = targetOf(yield* host.stat(path, entry.type === "file" ? entry.content.size : undefined)) ?? found;
    if (found !== null) refuseOtherType(path, entry, found);
    const state = { ...compare(copy, path, entry, found), isOuter };
    const isKept = isOuter && (found !== null || isMadeEarlier);
    states.push(isKept ? { ...state, wanted: {}, fields: [], isKeptPrivate: false } : state);
  }
  return yield* sparingSharedFolders(states);
}

function* sparingSharedFolders(states: PathState[]): Asking<PathState[]> {
  const existing = states.filter(({ isOuter, found }) => !isOuter && found !== null);
  const folders = existing.filter(({ entry }) => entry.type === "directory");
  if (folders.every(({ fields }) => fields.length === 0)) return states;
  const shared = yield* findSharedFolders(
    folders.map(({ path }) => ({ path, word: quotePath(path) })),
    existing.map(({ path }) => path),
  );
  return states.map((state) =>
    state.fields.length > 0 && isLeftAlone(shared.get(state.path), state.fields)
      ? { ...state, wanted: {}, fields: [], isKeptPrivate: false, isShared: true }
      : state,
  );
}

const KINDS = { file: "a file", directory: "a directory", link: "a symbolic link", other: "a special file" };

/** A file and a link may replace each other. Whoever owns a folder may have planted a link, so none is entered. */
function refuseOtherType(path: string, entry: SourceEntry, found: EntryInfo): void {
  if (found.type !== "other" && (entry.type === "directory") === (found.type === "directory")) return;
  throw new CallError(`the host has ${KINDS[found.type]} where the copy needs ${KINDS[entry.type]}`, {
    code: NOT_YET,
    detail: path,
    hint: `A copy deletes nothing. Remove it first, with ${found.type === "directory" ? "!directory" : "!file"}.`,
  });
}

function compare(
  copy: FolderCopy,
  path: string,
  entry: SourceEntry,
  found: EntryInfo | null,
): Omit<PathState, "isOuter"> {
  const isPrivate = entry.isPrivate || entry.isCredential;
  const isSecret = entry.isCredential || (entry.isPrivate && copy.modesMarkSecrets);
  const old = found?.type === entry.type ? found : undefined;
  const isAboveDest = entry === PLAIN_FOLDER && path !== copy.dest;
  const given = {
    file: copy.attributes.mode,
    directory: isAboveDest ? undefined : copy.directoryMode,
    link: undefined,
  }[entry.type];
  const mode = entry.type === "link" ? undefined : modeFor(entry, given, old, isPrivate, isSecret);
  const wanted = { ...copy.attributes, mode };
  const isSame =
    entry.type === "file"
      ? old?.sha256 === entry.content.sha256
      : entry.type !== "link" || old?.target === entry.target;
  const fields =
    old === undefined
      ? [...(found === null ? [] : ["type"]), "content"]
      : [...(isSame ? [] : ["content"]), ...differing(wanted, old)];
  const isKeptPrivate = mode !== given && (given !== undefined || old === undefined);
  return { path, entry, found, wanted, fields, isPrivate, isSecret, isKeptPrivate };
}

/** A mode for a whole tree never opens a secret, nor a closed folder of the host, which may hold other files. */
function modeFor(
  entry: SourceEntry,
  given: number | undefined,
  old: EntryInfo | undefined,
  isPrivate: boolean,
  isSecret: boolean,
): number | undefined {
  const isFile = entry.type === "file";
  if (given === undefined) {
    if (old === undefined) return isPrivate ? (isFile && !entry.isExecutable ? 0o600 : 0o700) : undefined;
    return isFile && entry.isExecutable && !(old.mode & 0o100) ? old.mode | ((old.mode & 0o444) >> 2) : undefined;
  }
  if (isSecret && (isFile ? othersMayRead(given) : given & 0o005))
    return given & (0o700 | (old === undefined ? 0 : old.mode));
  return !isFile && old !== undefined && given & ~old.mode & 0o044 ? given & (old.mode | 0o700) : given;
}
