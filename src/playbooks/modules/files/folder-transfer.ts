import { posix } from "node:path";
import type { Asking } from "../../../plugin-api/asks.js";
import { randomToken } from "../../connections/channel.js";
import { isPublicCommand, othersMayRead } from "../../connections/public-file.js";
import { ExposedSecret } from "../../connections/write-results.js";
import type { PredictedChanges } from "../../run/predicted-changes.js";
import type { SourceTree } from "../../tasks/source-tree.js";
import { host } from "../asks.js";
import { describeDiffering, octal, readAttributes } from "../attributes.js";
import { CallError, type ModuleContext } from "../contract.js";
import { leftAloneNote, listed } from "../shared-folders.js";
import { below, compareFolder, type FolderCopy, type PathState } from "./folder-changes.js";
import { type EntryDiff, FolderDiff } from "./folder-diff.js";
import { placementOf, writeFolder } from "./folder-write.js";
import { needsWrite } from "./placement.js";
import { refuseExposedSecret, requireAccounts } from "./plan-checks.js";
import { contentDiff, MAX_DIFF_BYTES, type Transfer, type TransferKeys } from "./transfer.js";
import { readValidator, VALIDATED_AT_APPLY, validate } from "./validate.js";

/** Once a plan has compared this much of one folder, it shows only the sizes of the rest. */
const MAX_COMPARED_BYTES = 4 * 1024 * 1024;
const FIELDS = ["type", "content", "owner", "group", "mode"];

interface FolderKeys extends TransferKeys {
  readonly directory_mode?: string | undefined;
}

export async function folderTransfer(tree: SourceTree, given: FolderKeys, task: ModuleContext): Promise<Transfer> {
  const { predicted, isSecret: hasSecretKeys } = task;
  const dest = given.dest.replace(/(?<=.)(\/+\.?)+$/, "");
  const copy: FolderCopy = {
    tree,
    dest,
    predicted,
    root: /(^|\/)\.{0,2}$/.test(given.src ?? "") ? dest : below(dest, tree.name),
    attributes: readAttributes(given.attributes),
    directoryMode: readAttributes({ mode: given.directory_mode }).mode,
    inPlace: given.in_place,
    modesMarkSecrets: task.isInPublicFile(),
  };
  const validator = await readValidator(task, dest);
  let changes: PathState[] = [];
  return {
    *query() {
      const states = yield* compareFolder(copy);
      changes = states.filter(({ fields }) => fields.length > 0);
      // A note is shown even if the task used a secret, which may be a part of a path.
      const notes = notesOn(states, changes.length > 0 ? tree.leftOut : [], !hasSecretKeys);
      if (changes.length === 0) return { need: "nothing", notes };
      yield* requireAccounts(copy.attributes, predicted);
      const written = changes.filter(({ entry, fields }) => entry.type === "file" && needsWrite(fields));
      for (const state of written) yield* checkExposure(state, predicted);
      if (validator !== undefined && predicted !== undefined && written.length > 0) notes.push(VALIDATED_AT_APPLY);
      for (const state of written) {
        if (validator !== undefined && predicted === undefined && state.entry.type === "file")
          yield* validate(validator, placementOf(copy, state), state.entry.content);
      }
      const diff = predicted && (yield* predict(copy.root, states, predicted));
      if (states.every(({ isOuter, found }) => isOuter || found === null)) return { need: "create", diff, notes };
      const fields = FIELDS.filter((field) => changes.some((state) => state.fields.includes(field)));
      return { need: "modify", fields, diff, notes };
    },
    apply: () => writeFolder(copy, changes),
  };
}

/** A name with a line end in it must not pass for two lines of a diff. */
const printable = (path: string): string => (/\p{Cc}/u.test(path) ? JSON.stringify(path) : path);

function notesOn(states: readonly PathState[], leftOut: readonly string[], mayName: boolean): string[] {
  const named = (names: readonly string[]): string => listed(names.map(printable), mayName);
  const shared = states.filter(({ isShared }) => isShared).map(({ path }) => path);
  const kept = states.filter(({ isKeptPrivate }) => isKeptPrivate).map(({ path }) => path);
  return [
    ...(kept.length > 0 ? [`Kept private: ${named(kept)}. To open one, give it a mode in a task of its own.`] : []),
    ...(shared.length > 0 ? [leftAloneNote(named(shared))] : []),
    ...(leftOut.length > 0 ? [`Left out, as files of editors or version control: ${named(leftOut)}.`] : []),
  ];
}

/** The write itself would refuse this too, but only after it had changed other files. */
function* checkExposure(
  { path, found, wanted, isSecret }: PathState,
  predicted: PredictedChanges | undefined,
): Asking<void> {
  if (!isSecret || found?.type !== "file" || !othersMayRead(found.mode) || predicted?.isPrivate(path)) return;
  if (wanted.mode !== undefined || (yield* host.probe(isPublicCommand([path]))).rc !== 0) return;
  if (predicted?.mayChangeAnything) refuseExposedSecret(path, predicted);
  const { message, more } = new ExposedSecret();
  throw new CallError(message, { detail: path, hint: more.hint });
}

/** Records the changes for the later tasks of a plan, and describes them. */
function* predict(root: string, states: readonly PathState[], predicted: PredictedChanges): Asking<FolderDiff> {
  // One path that cannot exist stands for every file that the umask and the folders above the tree would hide.
  const isRootPublic = (yield* host.probe(isPublicCommand([below(root, randomToken())]))).rc === 0;
  const closedFolders = new Set<string>();
  const entries: EntryDiff[] = [];
  let compared = 0;
  for (const state of states) {
    const { path, entry, found, wanted, fields, isOuter } = state;
    const isClosed = (mode: number | undefined): boolean =>
      mode !== undefined && (mode & (entry.type === "directory" ? 0o001 : 0o004)) === 0;
    if (isClosed(wanted.mode)) predicted.addPrivate(path);
    const isHidden = closedFolders.has(posix.dirname(path)) || (!isOuter && isClosed(found?.mode));
    if (isHidden && entry.type === "directory") closedFolders.add(path);
    if (fields.length === 0) continue;
    predicted.add(path);

    const old = found?.type === entry.type ? found : undefined;
    let content: EntryDiff["content"];
    if (entry.type === "file" && needsWrite(fields)) {
      const { size } = entry.content;
      const bytes = size > MAX_DIFF_BYTES || compared > MAX_COMPARED_BYTES ? undefined : entry.read();
      const diff = yield* contentDiff(path, old, size, bytes);
      content = typeof diff === "string" ? diff : { before: diff.before, after: diff.after };
      if (typeof diff !== "string") compared += size + diff.before.length;
    }
    const isPrivate = state.isPrivate || isHidden || !isRootPublic || predicted.isPrivate(path);
    entries.push({ summary: summaryOf(state), content, isPrivate });
  }
  return new FolderDiff(entries);
}

function summaryOf(state: PathState): string {
  const { path, entry, found, wanted } = state;
  const name = printable(entry.type === "directory" ? `${path}/` : path);
  const subject = entry.type === "link" ? `${name} -> ${printable(entry.target)}` : name;
  if (found?.type === entry.type) return `modify ${subject}\n${describeDiffering(wanted, found)}`.trimEnd();
  const executable = entry.type === "file" && entry.isExecutable ? " (executable)" : "";
  const mode = wanted.mode === undefined ? executable : ` (${octal(wanted.mode)})`;
  return found === null ? `create ${subject}${mode}` : `replace the ${found.type} ${subject}${mode}`;
}
