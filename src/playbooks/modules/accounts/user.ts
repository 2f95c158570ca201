import type { Asking } from "../../../plugin-api/asks.js";
import type { Verdict } from "../../../plugin-api/module.js";
import type { ValueOf } from "../../../plugin-api/schema.js";
import { host, type QueryResult } from "../asks.js";
import { builtIn, flag, text } from "../contract.js";
import { compare, creating, type Difference, difference, modifying, noting } from "../differences.js";
import {
  accountName,
  accountNumber,
  appendKey,
  changeAccounts,
  findGroups,
  findUser,
  listed,
  membershipDiffers,
  nameOrNumber,
  option,
  requireAll,
  requireAppend,
  requireLinux,
  type UserEntry,
} from "./database.js";
import {
  describeExistingHome,
  type HomeKeys,
  homeChange,
  ownerNotes,
  prepareHome,
  requireOwnHome,
  resolved,
} from "./home.js";
import { addWithPassword, checkPassword, describeField, firstField, passwordChange, setPassword } from "./password.js";

const PROPERTIES = {
  type: "object",
  additionalProperties: false,
  required: ["user"],
  properties: {
    user: accountName("The login name."),
    uid: accountNumber("The user's number."),
    gid: nameOrNumber("The primary group, by name or number."),
    groups: {
      type: "array",
      items: nameOrNumber("A group's name or number."),
      description: "The other groups. If the user is in any more, `append` must be given.",
    },
    append: appendKey("Whether to keep the groups that `groups` does not list."),
    system: flag("Create a system account. Ignored with `uid`.", false),
    home: { ...text("The home directory, as a whole path with no colon."), format: "path", pattern: "^/[^:\\r\\n]*$" },
    move_home: { type: "boolean", description: "When `home` changes, whether the user's files move with it." },
    create_home: flag("Make the home directory when creating the user, or when `home` changes.", true),
    password: { type: "string", description: 'The hash of the password, or "*" for none.' },
    update_password: {
      enum: ["always", "on_create"],
      default: "always",
      description: "Whether `password` also replaces that of an existing user.",
    },
    password_lock: { type: "boolean", description: "Lock or unlock the password. Left alone if not given." },
    create_user_group: flag("Without `gid`, give a new user a primary group of the same name.", true),
    gecos: { type: "string", pattern: "^[^:\\r\\n]*$", description: "The full name or comment, with no colon." },
    shell: text("The login shell."),
    remove: flag("Remove the user.", false),
    cleanup: flag("With `remove`, delete the home directory and mail spool too.", false),
  },
} as const;

type UserParams = ValueOf<typeof PROPERTIES> & HomeKeys;

function* groupNumbers(user: string): Asking<number[]> {
  const out = yield* host.output(["id", "-G", "--", user]);
  return (out.match(/\d+/g) ?? []).map(Number);
}

const groupKeys = ({ gid, groups = [] }: UserParams): string[] => [...(gid === undefined ? [] : [gid]), ...groups];

function* groupDifferences(task: UserParams, found: UserEntry): Asking<Difference[]> {
  const { gid, groups, append } = task;
  const known = yield* findGroups(groupKeys(task));
  const current = groups === undefined ? [found.gid] : yield* groupNumbers(task.user);
  // A group that does not exist stays a name, which equals no number.
  const numberOf = (key: string): number | string =>
    /^\d+$/.test(key) ? Number(key) : (known.find(({ name }) => name === key)?.gid ?? key);
  const primary = gid === undefined ? found.gid : numberOf(gid);
  const others = current.filter((number) => number !== found.gid && number !== primary);
  const wanted = groups?.map(numberOf).filter((number) => number !== primary);
  const othersDiffer = wanted !== undefined && membershipDiffers(others, wanted, append);
  if (primary === found.gid && !othersDiffer) return [];

  yield* requireAll("group", groupKeys(task));
  const named = [...known, ...(yield* findGroups(current.map(String)))];
  const nameOf = (key: number | string): string => named.find((entry) => entry.gid === key)?.name ?? String(key);
  if (wanted !== undefined) {
    // The old primary group may also list the user as a member.
    const alsoLists = named.some((entry) => entry.gid === found.gid && entry.members.includes(task.user));
    const held = primary !== found.gid && alsoLists ? [...others, found.gid] : others;
    const unlisted = held.filter((number) => !wanted.includes(number));
    requireAppend(append, "the user is in groups that `groups` does not list", unlisted.map(nameOf));
  }
  const differences = primary === found.gid ? [] : [difference("gid", nameOf(found.gid), nameOf(primary))];
  if (othersDiffer) {
    const after = append ? [...others, ...wanted] : wanted;
    differences.push(difference("groups", listed(others.map(nameOf)), listed(after.map(nameOf))));
  }
  return differences;
}

function* primaryGroupOptions({ user: name, gid, create_user_group }: UserParams): Asking<string[]> {
  if (gid !== undefined) return ["--gid", gid];
  if (!create_user_group) return ["--no-user-group"];
  // useradd refuses to make a group that is already there.
  return (yield* findGroups([name])).length > 0 ? ["--gid", name] : ["--user-group"];
}

function* removing(found: UserEntry, cleanup: boolean): Asking<Verdict> {
  if (!cleanup) return { need: "remove", diff: `uid: ${found.uid}` };
  yield* requireOwnHome(found);
  return { need: "remove", diff: `uid: ${found.uid}\nalso removes: ${found.home}, and the mail spool` };
}

/** Makes the new home directory ready, and gives usermod's options for it. */
function* homeOptions(task: UserParams): Asking<string[]> {
  const found = yield* findUser(task.user);
  if (found === undefined || task.home === undefined) return [];
  const { step } = yield* homeChange(task, found);
  if (step !== undefined) yield* prepareHome(task.home, step, `${task.uid ?? found.uid}:${task.gid ?? found.gid}`);
  return ["--home", resolved(task.home), ...(step === "move" ? ["--move-home"] : [])];
}

export const user = builtIn({
  description: "Creates, changes or removes a user on Linux.",
  properties: PROPERTIES,
  check: checkPassword,
  prepare: async (given, { predicted }): Promise<UserParams> => ({ ...given, predicted }),
  *query(task): Asking<QueryResult> {
    const { user: name, uid, groups, gecos, shell } = task;
    yield* requireLinux();
    const found = yield* findUser(name);
    if (task.remove) return found ? yield* removing(found, task.cleanup) : { need: "nothing" };
    if (!found) {
      yield* requireAll("group", groupKeys(task));
      const [, existing] = yield* primaryGroupOptions(task);
      const gid = task.gid ?? (existing && `${existing} (a group that is already there)`);
      const there = task.home && (yield* describeExistingHome(task.home, uid));
      const home = there ? `${task.home} (${there})` : task.home;
      const field = firstField(task);
      const password = field && describeField(field);
      const fields = { user: name, uid, gid, groups: groups && listed(groups), gecos, shell, home, password };
      return { ...creating(fields), notes: ownerNotes(there) };
    }
    const moving = yield* homeChange(task, found);
    const verdict = modifying([
      ...noting(compare("uid", found.uid, uid), `files outside ${task.home ?? found.home} keep the uid ${found.uid}`),
      ...(yield* groupDifferences(task, found)),
      ...compare("gecos", found.gecos, gecos),
      ...compare("shell", found.shell, shell),
      ...moving.differences,
      ...(yield* passwordChange(task)).differences,
    ]);
    return { ...verdict, notes: moving.notes };
  },
  *create(task) {
    const useradd = [
      "useradd",
      ...option("--uid", task.uid),
      ...(task.system && task.uid === undefined ? ["--system"] : []),
      ...(yield* primaryGroupOptions(task)),
      ...option("--groups", task.groups?.length ? listed(task.groups) : undefined),
      ...option("--comment", task.gecos),
      ...option("--shell", task.shell),
      ...option("--home-dir", task.home && resolved(task.home)),
      task.create_home ? "--create-home" : "--no-create-home",
      "--",
      task.user,
    ];
    const field = firstField(task);
    yield* field === undefined ? changeAccounts(useradd) : addWithPassword(useradd, task.user, field);
  },
  *modify(task, fields) {
    const { user: name, uid, gid, groups, append, gecos, shell } = task;
    const changed = (field: string, options: string[]): string[] => (fields.includes(field) ? options : []);
    // The old primary group may also list the user as a member, which shows only once it is no longer primary.
    const setsGroups =
      groups !== undefined && (fields.includes("groups") || (fields.includes("gid") && append === false));
    const options = [
      ...changed("uid", option("--uid", uid)),
      ...changed("gid", option("--gid", gid)),
      ...(setsGroups ? [...(append === false ? [] : ["--append"]), "--groups", listed(groups)] : []),
      ...changed("gecos", option("--comment", gecos)),
      ...changed("shell", option("--shell", shell)),
      ...(fields.includes("home") ? yield* homeOptions(task) : []),
    ];
    if (options.length > 0) yield* changeAccounts(["usermod", ...options, "--", name]);
    const { field } = yield* passwordChange(task);
    if (field !== undefined) yield* setPassword(name, field);
  },
  *remove({ user: name, cleanup }) {
    yield* changeAccounts(["userdel", ...(cleanup ? ["--remove"] : []), "--", name]);
  },
});
