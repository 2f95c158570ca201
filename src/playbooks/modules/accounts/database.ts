import type { Asking } from "../../../plugin-api/asks.js";
import { exitFailure, host } from "../asks.js";
import { CallError, NOT_YET, text } from "../contract.js";

const SOME_NOT_FOUND = 2;

/** Colons, commas and line breaks are the separators of the account files. */
export const nameOrNumber = <const Description extends string>(description: Description) =>
  ({ ...text(description), pattern: "^[^-:,\\s][^:,\\r\\n]*$" }) as const;

/** getent would take a name of digits alone for a number, and find someone else. */
export const accountName = <const Description extends string>(description: Description) =>
  ({ ...text(description), pattern: "^(?!\\d+$)[^-:,\\s][^:,\\r\\n]*$" }) as const;

export const accountNumber = <const Description extends string>(description: Description) =>
  ({ type: "integer", minimum: 0, maximum: 2 ** 32 - 2, description }) as const;

export interface UserEntry {
  readonly name: string;
  readonly uid: number;
  readonly gid: number;
  readonly gecos: string;
  readonly home: string;
  readonly shell: string;
}

interface GroupEntry {
  readonly name: string;
  readonly gid: number;
  readonly members: readonly string[];
}

function* entries(database: "passwd" | "group", keys: readonly string[]): Asking<string[][]> {
  // With no key, getent would list the whole directory.
  if (keys.length === 0) return [];
  const result = yield* host.probe(["getent", database, ...keys]);
  if (result.rc === 0 || result.rc === SOME_NOT_FOUND)
    return (result.out.match(/.+/g) ?? []).map((row) => row.split(":"));
  throw exitFailure("getent", result);
}

export function* requireLinux(): Asking<void> {
  const { kernel } = yield* host.system();
  if (kernel !== "Linux") throw new CallError(`accounts can be managed only on Linux, and this host runs ${kernel}`);
}

function userEntry([name = "", , uid, gid, gecos = "", home = "", shell = ""]: readonly string[]): UserEntry {
  return { name, uid: Number(uid), gid: Number(gid), gecos, home, shell };
}

export function* findUser(name: string): Asking<UserEntry | undefined> {
  const [row] = yield* entries("passwd", [name]);
  return row && userEntry(row);
}

export function* allUsers(): Asking<UserEntry[]> {
  const rows = (yield* host.output(["getent", "passwd"])).match(/.+/g) ?? [];
  return rows.map((row) => userEntry(row.split(":")));
}

/** A tool such as useradd that is stopped halfway leaves the account files inconsistent and locked. */
export const changeAccounts = (command: readonly string[]): Asking<string> =>
  host.change(command, { mustFinish: true });

/** The groups that exist, out of the given names and numbers. */
export function* findGroups(keys: readonly string[]): Asking<GroupEntry[]> {
  return (yield* entries("group", keys)).map(([name = "", , gid, members = ""]) => ({
    name,
    gid: Number(gid),
    members: members.match(/[^,]+/g) ?? [],
  }));
}

/** Refuses names and numbers that are not in the database, as the shadow tools would. */
export function* requireAll(kind: "user" | "group", keys: readonly string[]): Asking<void> {
  const rows = yield* entries(kind === "user" ? "passwd" : "group", keys);
  const missing = keys.filter((key) => !rows.some(([name, , id]) => name === key || Number(id) === Number(key)));
  // A directory service may answer under another spelling of the name.
  if (rows.length < keys.length && missing.length > 0) {
    throw new CallError(`there is no such ${kind}`, { detail: listed(missing), code: NOT_YET });
  }
}

/** Whether a list of members or of groups has to change. */
export function membershipDiffers<T>(found: readonly T[], wanted: readonly T[], append = false): boolean {
  return wanted.some((item) => !found.includes(item)) || (!append && found.some((item) => !wanted.includes(item)));
}

/** The key `append`, which has no default. */
export const appendKey = <const Description extends string>(description: Description) =>
  ({ type: "boolean", description }) as const;

/** Refuses to end memberships, such as that of sudo, unless the task says `append: false`. */
export function requireAppend(append: boolean | undefined, cause: string, ended: readonly string[]): void {
  if (append !== undefined || ended.length === 0) return;
  throw new CallError(cause, {
    detail: listed(ended),
    hint: "Write `append: true` to keep these memberships, or `append: false` to end them.",
  });
}

export const listed = (names: readonly string[]): string => [...new Set(names)].sort().join(",");

/** An option with its value, if there is one. */
export const option = (name: string, value: string | number | undefined): string[] =>
  value === undefined ? [] : [name, String(value)];
