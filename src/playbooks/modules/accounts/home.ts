import { posix } from "node:path";
import type { Asking } from "../../../plugin-api/asks.js";
import type { PredictedChanges } from "../../run/predicted-changes.js";
import { KnownAtApply } from "../../variables/pending.js";
import { host } from "../asks.js";
import { CallError, NOT_YET } from "../contract.js";
import { compare, type Difference, noting } from "../differences.js";
import { allUsers, type UserEntry } from "./database.js";

/** Folders that hold more than one account's files. These include every folder directly under /. */
const SYSTEM_FOLDER =
  /^(\/[^/]*|\/usr(\/local)?\/(s?bin|etc|games|include|lib\w*|local|share|src)|\/var\/(backups|cache|empty|lib|local|lock|log|mail|opt|run|spool|tmp|www))$/;

export const resolved = (path: string): string => posix.resolve("/", path);

/** The real path of each folder. A folder that cannot be entered keeps the path that was given. */
function* realPaths(paths: readonly string[]): Asking<string[]> {
  const script = 'while IFS= read -r path; do if cd -P "$path" 2>/dev/null; then pwd -P; else echo; fi; done';
  const printed = yield* host.output(["sh", "-c", script], { input: paths.map((path) => `${path}\n`).join("") });
  const lines = printed.split("\n");
  return paths.map((path, index) => lines[index] || path);
}

function* whyNotOwn(user: UserEntry): Asking<string | undefined> {
  const entry = yield* host.stat(resolved(user.home));
  if (entry === null) return undefined;
  const others = (yield* allUsers()).filter(({ name, home }) => name !== user.name && home !== "");
  const [home = "", ...homes] = yield* realPaths([user, ...others].map((account) => resolved(account.home)));
  if (SYSTEM_FOLDER.test(home) || SYSTEM_FOLDER.test(resolved(user.home))) return "is a system folder";
  const sharer = others.find((_, index) => `${homes[index]}/`.startsWith(`${home}/`));
  if (sharer !== undefined) return `holds the home of ${sharer.name}`;
  const { uid, owner } = entry.followed ?? entry;
  return uid === user.uid ? undefined : `belongs to ${owner}`;
}

/** Refuses to delete a home that is not the user's alone. userdel checks less, and only after removing the account. */
export function* requireOwnHome(user: UserEntry): Asking<void> {
  const reason = yield* whyNotOwn(user);
  if (reason === undefined) return;
  throw new CallError(`\`cleanup\` would delete a home directory that ${reason}`, {
    detail: user.home,
    hint: "Leave `cleanup` out, and remove the user's own files with !directory or !file.",
  });
}

export interface HomeKeys {
  readonly home?: string | undefined;
  readonly move_home?: boolean | undefined;
  readonly create_home: boolean;
  readonly predicted: PredictedChanges | undefined;
}

/** What becomes of the folders when a user's `home` changes. */
interface HomeChange {
  readonly differences: Difference[];
  readonly step?: "move" | "make";
  readonly notes?: string[];
}

const IS_THERE = "it is already there";

/** A folder that is already there is used as it is, and its owner may keep the user out. */
export function* describeExistingHome(home: string, uid: number | undefined): Asking<string | undefined> {
  const found = yield* host.stat(home);
  if (found === null) return undefined;
  const { type, uid: ownerId, owner } = found.followed ?? found;
  if (type !== "directory") throw new CallError("`home` is not a directory", { detail: home, code: NOT_YET });
  return ownerId === uid ? IS_THERE : `${IS_THERE}, and stays ${owner}'s`;
}

/** An apply shows no diff, so it needs a note. */
export const ownerNotes = (existing: string | undefined): string[] =>
  existing === undefined || existing === IS_THERE
    ? []
    : [
        "Warning: the home directory was already there, and belongs to someone else. Give it to the user with !directory.",
      ];

function* requireMovable(user: UserEntry, home: string, isTaken: boolean, isLink: boolean): Asking<void> {
  const reason =
    (isLink ? "is a symbolic link" : yield* whyNotOwn(user)) ??
    (home.startsWith(`${resolved(user.home)}/`) ? "holds the new one" : undefined);
  if (reason !== undefined) {
    throw new CallError(`\`move_home\` would move a home directory that ${reason}`, {
      detail: user.home,
      hint: "Write `move_home: false`, and move the user's own files in another task.",
    });
  }
  // usermod finds this only after it has changed the account.
  if (!isTaken) return;
  throw new CallError("the home directory cannot be moved, as the new one is already there", {
    detail: home,
    code: NOT_YET,
    hint: "Remove it first, or write `move_home: false` to use it as it is.",
  });
}

export function* homeChange(task: HomeKeys, user: UserEntry): Asking<HomeChange> {
  const [old, home] = [resolved(user.home), resolved(task.home ?? user.home)];
  if (home === old) return { differences: [] };
  if (task.predicted?.makes(home) && task.move_home) throw new KnownAtApply("an earlier task changes the new home");
  const saying = (note: string): Difference[] => noting(compare("home", user.home, home), note);
  const existing = yield* describeExistingHome(home, user.uid);
  const [realOld, realNew] = yield* realPaths([old, home]);
  if (realOld === realNew) return { differences: saying("the same folder") };

  const found = yield* host.stat(old);
  if (found !== null && task.move_home) {
    yield* requireMovable(user, home, existing !== undefined, found.type === "link");
    return { differences: saying("its files move"), step: "move" };
  }
  // A home that is not the user's alone may still hold the keys that they log in with.
  const strands =
    found !== null && ((yield* whyNotOwn(user)) === undefined || (yield* host.stat(`${old}/.ssh`)) !== null);
  if (strands && task.move_home === undefined) {
    throw new CallError("the user's files and SSH keys would stay behind in the old home directory", {
      detail: user.home,
      hint: "Write `move_home: true` to move them, or `move_home: false` to leave them.",
    });
  }
  const makes = existing === undefined && task.create_home;
  const notes = [
    existing ?? (makes ? "it is made" : "it does not exist"),
    ...(strands ? [`files and SSH keys stay in ${user.home}`] : []),
  ];
  return { differences: saying(notes.join("; ")), step: makes ? "make" : undefined, notes: ownerNotes(existing) };
}

// The folder is root's until it is filled, so the user can plant nothing in it.
const MAKE_HOME = `mkdir -m 700 "$1" || exit
{ [ ! -d /etc/skel ] || cp -RP /etc/skel/. "$1"; } && chown -hR "$2" "$1" || { rm -rf "$1"; exit 1; }`;

/** Runs before usermod, so that a failure leaves the account with the home that it had. */
export function* prepareHome(home: string, step: "move" | "make", owner: string): Asking<void> {
  yield* host.change(["mkdir", "-p", "-m", "755", posix.dirname(resolved(home))]);
  if (step === "make") yield* host.change(["sh", "-c", MAKE_HOME, "sh", resolved(home), owner], { mustFinish: true });
}
