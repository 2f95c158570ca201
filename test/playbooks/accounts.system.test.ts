import { expect, test } from "vitest";
import { binFirst, failure, IGNORE_ERRORS, isolate, sh, task, tree, wrap } from "../support/alternate-root.js";
import { onHost, TRANSPORTS } from "../support/playbooks.js";
import { requireProgram } from "../support/prerequisites.js";

const PROGRAMS = ["getent", "id", "useradd", "usermod", "userdel", "groupadd", "groupmod", "groupdel", "gpasswd"];

async function accounts(context, transport) {
  requireProgram(context, "useradd", "passwd");
  const host = await onHost(context, transport, { env: binFirst });
  isolate(context, host.made, PROGRAMS);
  // Nothing is applied unless the host sees the accounts of the namespace.
  expect(await host.plan(task("user", { user: "resident", uid: 1500 }))).toMatchObject({ status: "matched" });
  return {
    ...host,
    converge: (tasks) => host.converge(tasks, { snapshot: () => tree(host.made.path("root")) }),
    entry: (file, name) => host.made.read(`root/etc/${file}`).match(new RegExp(`^${name}:.*`, "m"))?.[0],
  };
}

const ada = (keys) => task("user", { user: "ada", ...keys });
const staff = (keys) => task("group", { group: "staff", ...keys });

test.for(TRANSPORTS)("a user and a group are created, changed and removed (%s)", async (transport, context) => {
  const { made, converge, entry } = await accounts(context, transport);
  const gecos = "-Ada 'L' $(x), Zoë";
  await converge(
    staff({ gid: 3000, system: true, users: ["resident"] }) +
      ada({ uid: 2000, gecos, shell: "/bin/sh", groups: ["users"] }),
  );
  expect(entry("group", "staff")).toBe("staff:x:3000:resident");
  expect(entry("passwd", "ada")).toBe(`ada:x:2000:2000:${gecos}:/home/ada:/bin/sh`);
  expect(made.has("root/home/ada/.profile")).toBe(true);

  const changed = await converge(
    staff({ gid: 3001, users: ["root"], append: false }) +
      ada({ uid: 2001, gid: 1500, groups: ["crontab"], append: false, gecos: "", shell: "/bin/false" }),
  );
  expect(changed).toMatchObject({ status: "modified", fields: ["uid", "gid", "groups", "gecos", "shell"] });
  expect(changed.diff).toContain("gid: ada -> resident\ngroups: users -> crontab");
  expect(entry("group", "staff")).toBe("staff:x:3001:root");
  expect(entry("passwd", "ada")).toBe("ada:x:2001:1500::/home/ada:/bin/false");

  await converge(staff({ remove: true }) + ada({ remove: true, cleanup: true }));
  expect([entry("group", "staff"), entry("passwd", "ada"), made.has("root/home/ada")]).toEqual([
    undefined,
    undefined,
    false,
  ]);
});

test("append keeps memberships, and an empty list ends them", async (context) => {
  const { made, apply, converge, entry } = await accounts(context, "local");
  sh(made, "useradd --groups users ada; groupadd --gid 3000 staff");
  await converge(ada({ groups: ["staff"], append: true }) + staff({ users: ["resident"], append: true }));
  expect([entry("group", "users"), entry("group", "staff")]).toEqual(["users:x:100:ada", "staff:x:3000:ada,resident"]);
  await apply(ada({ groups: [], append: false }) + staff({ users: [], append: false }));
  expect([entry("group", "users"), entry("group", "staff")]).toEqual(["users:x:100:", "staff:x:3000:"]);
});

test("a missing group or member fails a plan, unless an earlier task may create it", async (context) => {
  const { made, run, apply } = await accounts(context, "local");
  sh(made, "useradd --gid users --groups users ada");
  const joining = ada({ gid: "staff", groups: ["staff"], append: false, ...IGNORE_ERRORS });
  const missing =
    joining + task("user", { user: "bob", gid: 3000, ...IGNORE_ERRORS }) + staff({ users: ["bob"], ...IGNORE_ERRORS });
  expect((await run("plan", missing + staff({}) + joining)).results).toMatchObject([
    ...["no such group.\nstaff", "no such group.\n3000", "no such user.\nbob"].map(failure),
    { status: "created" },
    { status: "unknown" },
  ]);
  expect(await apply(staff({}) + joining)).toMatchObject({ status: "modified", fields: ["gid"] });
  expect(sh(made, "id -Gn ada")).toBe("staff");
});

test("the keys that matter only at creation", async (context) => {
  const { made, apply, entry } = await accounts(context, "local");
  await apply(
    staff({ system: true }) +
      task("user", { user: "staff", system: true, create_home: false }) +
      ada({ create_user_group: false }) +
      ada({ remove: true }),
  );
  const [, , uid, gid] = entry("passwd", "staff").split(":");
  expect([uid < 1000, gid < 1000, entry("group", "staff")]).toEqual([true, true, `staff:x:${gid}:`]);
  expect([made.has("root/home/staff"), made.has("root/home/ada")]).toEqual([false, true]);
  expect(sh(made, "stat -c %g root/home/ada")).toBe("100");
});

test.for(["plan", "apply"])("%s ends no membership unless `append` is written", async (command, context) => {
  const { made, run, entry } = await accounts(context, "local");
  sh(made, "groupadd --gid 27 sudo; useradd --groups sudo ada; useradd --gid users --groups users bob");
  const { results } = await run(
    command,
    ada({ groups: ["users"], ...IGNORE_ERRORS }) +
      task("group", { group: "sudo", users: ["resident"], ...IGNORE_ERRORS }) +
      task("user", { user: "bob", gid: "crontab", groups: [], ...IGNORE_ERRORS }) +
      ada({ groups: ["sudo"] }) +
      ada({ groups: ["sudo", "crontab"] }) +
      task("group", { group: "users", users: ["bob", "resident"] }),
  );
  expect(results).toMatchObject([
    ...["sudo", "ada", "users"].map((name) => failure(`does not list.\n${name}\nWrite \`append: true\``)),
    ...["matched", "modified", "modified"].map((status) => ({ status })),
  ]);
  expect(entry("group", "sudo")).toBe("sudo:x:27:ada");
});

test("a user's groups that cannot be read are not taken for none", async (context) => {
  const { made, plan } = await accounts(context, "local");
  wrap(made, { id: "echo no answer >&2; exit 1" });
  expect(await plan(task("user", { user: "resident", groups: [] }))).toMatchObject(failure("no answer"));
});

test("cleanup names the home in a plan, and refuses one that is not the user's alone", async (context) => {
  const { made, run, converge, entry } = await accounts(context, "local");
  sh(made, "mkdir -p own shared/inner foreign; ln -s shared link; chown 2000 own; chown 2001 shared");
  const homes = { ada: "own", outer: "shared", guest: "foreign", inner: "link/inner" };
  for (const [index, [name, home]] of Object.entries(homes).entries())
    sh(made, `useradd --uid ${2000 + index} --no-create-home --home-dir ${made.path(home)} ${name}`);
  sh(made, "useradd --no-create-home --home-dir /var/lib service");
  const removal = (user) => task("user", { user, remove: true, cleanup: true, ...IGNORE_ERRORS });
  expect((await run("plan", removal("service"))).results).toMatchObject([failure("is a system folder")]);
  expect((await run("apply", removal("outer") + removal("guest"))).results).toMatchObject(
    ["holds the home of inner", "belongs to root"].map(failure),
  );
  expect([made.has("shared/inner"), entry("passwd", "guest")]).toEqual([true, expect.any(String)]);
  expect((await converge(removal("ada"))).diff).toContain(`also removes: ${made.path("own")}`);
  expect(made.has("own")).toBe(false);
});

test("a plan says which files keep an old number, and when a new user joins a group of its name", async (context) => {
  const { run } = await accounts(context, "local");
  const tasks =
    task("user", { user: "resident", uid: 1600 }) +
    task("group", { group: "users", gid: 200 }) +
    task("user", { user: "crontab" });
  expect((await run("plan", tasks)).results.map(({ diff }) => diff)).toEqual([
    "uid: 1500 -> 1600 (files outside /home/resident keep the uid 1500)",
    "gid: 100 -> 200 (files of the group keep the gid 100)",
    "user: crontab\ngid: crontab (a group that is already there)",
  ]);
});
