import type { Asking } from "../../../plugin-api/asks.js";
import { builtIn, flag } from "../contract.js";
import { compare, creating, difference, modifying, noting } from "../differences.js";
import {
  accountName,
  accountNumber,
  appendKey,
  changeAccounts,
  findGroups,
  listed,
  membershipDiffers,
  option,
  requireAll,
  requireAppend,
  requireLinux,
} from "./database.js";

const setMembers = (name: string, users: readonly string[]): Asking<string> =>
  changeAccounts(["gpasswd", "--members", listed(users), "--", name]);

export const group = builtIn({
  description: "Creates, changes or removes a group on Linux.",
  properties: {
    type: "object",
    additionalProperties: false,
    required: ["group"],
    properties: {
      group: accountName("The group's name."),
      gid: accountNumber("Its number."),
      users: {
        type: "array",
        items: accountName("A user's name."),
        description: "Its members. If it has others, `append` must be given.",
      },
      append: appendKey("Whether to keep the members that `users` does not list."),
      system: flag("Create it with a number from the system range. Ignored with `gid`.", false),
      remove: flag("Remove the group.", false),
    },
  },
  *query({ group: name, gid, users, append, remove }) {
    yield* requireLinux();
    const [found] = yield* findGroups([name]);
    if (remove) return found ? { need: "remove", diff: `gid: ${found.gid}` } : { need: "nothing" };
    if (!found) {
      yield* requireAll("user", users ?? []);
      return creating({ group: name, gid, users: users && listed(users) });
    }
    const differences = noting(compare("gid", found.gid, gid), `files of the group keep the gid ${found.gid}`);
    if (users && membershipDiffers(found.members, users, append)) {
      const unlisted = found.members.filter((member) => !users.includes(member));
      requireAppend(append, "the group has members that `users` does not list", unlisted);
      yield* requireAll("user", append ? users.filter((user) => !found.members.includes(user)) : users);
      differences.push(
        difference("users", listed(found.members), listed(append ? [...found.members, ...users] : users)),
      );
    }
    return modifying(differences);
  },
  *create({ group: name, gid, users, system }) {
    const range = system && gid === undefined ? ["--system"] : [];
    yield* changeAccounts(["groupadd", ...option("--gid", gid), ...range, "--", name]);
    if (users?.length) yield* setMembers(name, users);
  },
  *modify({ group: name, gid, users = [], append }, fields) {
    if (fields.includes("gid")) yield* changeAccounts(["groupmod", ...option("--gid", gid), "--", name]);
    if (!fields.includes("users")) return;
    if (append === false) {
      yield* setMembers(name, users);
      return;
    }
    // Members are added one by one, because gpasswd refuses a whole list if an old member has been deleted.
    const [found] = yield* findGroups([name]);
    for (const user of new Set(users)) {
      if (!found?.members.includes(user)) yield* changeAccounts(["gpasswd", "--add", user, "--", name]);
    }
  },
  *remove({ group: name }) {
    yield* changeAccounts(["groupdel", "--", name]);
  },
});
