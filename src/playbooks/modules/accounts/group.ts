import type { Asking } from "../../../plugin-api/asks.js";
import { host } from "../asks.js";
import { builtIn, flag } from "../contract.js";
import { compare, creating, difference, modifying } from "../differences.js";
import {
  accountName,
  accountNumber,
  findGroups,
  listed,
  membershipDiffers,
  option,
  requireAll,
  requireLinux,
} from "./database.js";

const setMembers = (name: string, users: readonly string[]): Asking<string> =>
  host.change(["gpasswd", "--members", listed(users), "--", name]);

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
        description: "Its members. Others are taken out, unless `append` is set.",
      },
      append: flag("Keep the members that `users` does not list.", false),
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
    const differences = compare("gid", found.gid, gid);
    if (users && membershipDiffers(found.members, users, append)) {
      yield* requireAll("user", append ? users.filter((user) => !found.members.includes(user)) : users);
      differences.push(
        difference("users", listed(found.members), listed(append ? [...found.members, ...users] : users)),
      );
    }
    return modifying(differences);
  },
  *create({ group: name, gid, users, system }) {
    const range = system && gid === undefined ? ["--system"] : [];
    yield* host.change(["groupadd", ...option("--gid", gid), ...range, "--", name]);
    if (users?.length) yield* setMembers(name, users);
  },
  *modify({ group: name, gid, users = [], append }, fields) {
    if (fields.includes("gid")) yield* host.change(["groupmod", ...option("--gid", gid), "--", name]);
    if (!fields.includes("users")) return;
    if (!append) {
      yield* setMembers(name, users);
      return;
    }
    // One by one, since a whole list is refused if an old member no longer exists.
    const [found] = yield* findGroups([name]);
    for (const user of new Set(users)) {
      if (!found?.members.includes(user)) yield* host.change(["gpasswd", "--add", user, "--", name]);
    }
  },
  *remove({ group: name }) {
    yield* host.change(["groupdel", "--", name]);
  },
});
