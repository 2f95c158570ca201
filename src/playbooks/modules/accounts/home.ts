import { posix } from "node:path";
import type { Asking } from "../../../plugin-api/asks.js";
import { host } from "../asks.js";
import { CallError } from "../contract.js";
import { allUsers, type UserEntry } from "./database.js";

/** Folders that hold more than one account's files. These include every folder directly under /. */
const SYSTEM_FOLDER =
  /^(\/[^/]*|\/usr(\/local)?\/(s?bin|etc|games|include|lib\w*|local|share|src)|\/var\/(backups|cache|empty|lib|local|lock|log|mail|opt|run|spool|tmp|www))$/;

const resolved = (path: string): string => posix.resolve("/", path);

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
