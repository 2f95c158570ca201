import { posix } from "node:path";
import type { Asking } from "../../../plugin-api/asks.js";
import type { PredictedChanges } from "../../run/predicted-changes.js";
import { host, type QueryResult } from "../asks.js";
import { octal } from "../attributes.js";
import { builtIn, CallError, flag, NOT_YET, text } from "../contract.js";
import { PlannedFiles } from "../planned-files.js";
import { accountName, findUser, requireLinux, type UserEntry } from "./database.js";
import { resolved } from "./home.js";
import { editKeys, type KeyEdit } from "./key-edits.js";
import { type Access, type KeyFile, missingFolder, readKeyFile, writeKeyFile } from "./key-file.js";
import { readKeys } from "./public-keys.js";

interface KeyTask extends KeyEdit {
  readonly user: string;
  readonly path: string | undefined;
  readonly managesFolder: boolean;
  readonly predicted: PredictedChanges | undefined;
  /** What the query found, for the step that follows it. */
  change?: { readonly path: string; readonly found: KeyFile; readonly wanted: KeyFile };
}

const planned = new PlannedFiles<KeyFile>();

/** Gives `found` itself if it already is the user's, with that mode. */
const ownedBy = ({ uid, gid }: UserEntry, mode: number, found?: Access): Access =>
  found?.uid === uid && found.mode === mode ? found : { uid, gid, mode };

/** Only the user's own `.ssh` and the file in it are taken over. Any other folder or file may be shared. */
function wantedAccess(task: KeyTask, user: UserEntry, path: string, found: KeyFile): Omit<KeyFile, "text"> {
  const [folder, home] = [posix.dirname(path), resolved(user.home)];
  const isOwn = task.managesFolder && folder === posix.join(home, ".ssh");
  const file = isOwn || found.file === undefined ? ownedBy(user, 0o600, found.file) : found.file;
  if (isOwn) return { file, folder: ownedBy(user, 0o700, found.folder) };
  if (found.folder !== undefined) return { file, folder: found.folder };
  if (!task.managesFolder) throw missingFolder(folder);
  return { file, folder: folder.startsWith(`${home}/`) ? ownedBy(user, 0o700) : { uid: 0, gid: 0, mode: 0o755 } };
}

function accessDiff(label: string, user: UserEntry, found: Access | undefined, wanted: Access | undefined): string[] {
  const show = (access: Access | undefined): string =>
    access === undefined
      ? "(none)"
      : `${{ 0: "root", [user.uid]: user.name }[access.uid] ?? access.uid} ${octal(access.mode)}`;
  return found === wanted ? [] : [`${label}: ${show(found)} -> ${show(wanted)}`];
}

/** With StrictModes, which is its default, sshd ignores keys that another user could have changed. */
function* strictModesNotes(user: UserEntry, path: string, { file, folder }: KeyFile): Asking<string[]> {
  const home = path.startsWith(`${resolved(user.home)}/`) ? yield* host.stat(`${user.home}/.`) : null;
  return Object.entries({ file, "file's folder": folder, "home directory": home })
    .filter(([, found]) => found && ((found.mode & 0o002) !== 0 || isForeign(found, user)))
    .map(([what]) => `Warning: sshd will ignore these keys, as another user may write to the ${what}.`);
}

// Debian's sshd lets the user's own group write.
const isForeign = ({ uid, gid, mode }: Access, user: UserEntry): boolean =>
  (uid !== 0 && uid !== user.uid) || ((mode & 0o020) !== 0 && gid !== user.gid);

function* query(task: KeyTask): Asking<QueryResult> {
  yield* requireLinux();
  const user = yield* findUser(task.user);
  if (user === undefined) {
    if (task.remove) return { need: "nothing" };
    throw new CallError("there is no such user", { detail: task.user, code: NOT_YET, hint: "Create it with !user." });
  }
  if (task.keys.length === 0) return { need: "nothing" };
  const path = posix.normalize(task.path ?? posix.join(resolved(user.home), ".ssh/authorized_keys"));
  if (task.remove && (yield* host.stat(path)) === null && !task.predicted?.changes(path)) return { need: "nothing" };
  const found = planned.get(task.predicted, path) ?? (yield* readKeyFile(path));
  const { text, diff } = editKeys(found.text, task);
  const wanted = { ...(task.remove ? found : wantedAccess(task, user, path, found)), text };
  const parts = {
    key: diff,
    folder: accessDiff("folder", user, found.folder, wanted.folder),
    file: accessDiff("file", user, found.file, wanted.file),
  };
  const fields = Object.entries(parts).flatMap(([field, lines]) => (lines.length > 0 ? field : []));
  const notes = task.remove ? [] : yield* strictModesNotes(user, path, wanted);
  if (fields.length === 0) return { need: "nothing", notes };
  planned.set(task.predicted, path, wanted);
  task.change = { path, found, wanted };
  const shown = [`path: ${path}`, ...Object.values(parts).flat()].join("\n");
  if (task.remove) return { need: "remove", diff: shown };
  return found.file === undefined
    ? { need: "create", diff: shown, notes }
    : { need: "modify", fields, diff: shown, notes };
}

function* write({ change }: KeyTask): Asking<void> {
  if (change !== undefined) yield* writeKeyFile(change.path, change.found, change.wanted);
}

export const authorizedKey = builtIn({
  description: "Lets SSH keys log in as a user on Linux, or stops them.",
  subject: "path",
  properties: {
    type: "object",
    additionalProperties: false,
    required: ["user", "key"],
    properties: {
      user: accountName("The login name."),
      key: {
        anyOf: [{ type: "string" }, { type: "array", items: { type: "string", minLength: 1 } }],
        description: "Public keys, one on each line or as a list.",
      },
      key_options: { type: "string", description: 'The options of each key, such as restrict,from="10.0.0.0/8".' },
      comment: { type: "string", pattern: "^[^\\r\\n]*$", description: "One line, in place of each key's comment." },
      exclusive: flag("Remove every other key from the file.", false),
      path: { ...text("The file's whole path, if it is not ~/.ssh/authorized_keys."), pattern: "^/.*[^/]$" },
      manage_dir: flag("Make the file's folder if it is missing, and keep ~/.ssh private to the user.", true),
      remove: flag("Remove these keys.", false),
    },
  },
  check({ key, key_options, exclusive, remove }) {
    if (exclusive && remove) throw new CallError("`exclusive` and `remove` contradict each other");
    if (readKeys(key, key_options).length > 0 || (Array.isArray(key) && !exclusive)) return;
    throw new CallError(exclusive ? "`exclusive` with no key would lock everyone out" : "`key` has no key in it", {
      hint: "Check the variables that it is made from. To remove every key, remove the file with !file.",
    });
  },
  async prepare({ user, key, key_options, comment, exclusive, path, manage_dir, remove }, task): Promise<KeyTask> {
    if (exclusive && (await task.repeatsInLoop(path === undefined ? ["user"] : ["path"]))) {
      throw new CallError("with `exclusive`, each item of this loop would remove the keys of the one before", {
        hint: "Give all of a user's keys to one task or item, as a list under `key`.",
      });
    }
    const keys = readKeys(key, key_options, comment);
    return { user, keys, exclusive, remove, path, managesFolder: manage_dir, predicted: task.predicted };
  },
  query,
  create: write,
  modify: write,
  remove: write,
});
