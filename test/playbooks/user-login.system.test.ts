import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { failure, IGNORE_ERRORS, task, wrap } from "../support/alternate-root.js";
import { requireProgram } from "../support/prerequisites.js";
import { namespacedHost } from "./namespaced-host.fixtures.js";

const ada = (keys) => task("user", { user: "ada", ...keys });
const hashOf = (password) => execFileSync("openssl", ["passwd", "-6", password], { encoding: "utf8" }).trim();

async function accounts(context) {
  requireProgram(context, "useradd", "passwd");
  const host = await namespacedHost(context);
  const snapshot = () => host.inside("cat /etc/passwd /etc/shadow; find /home -printf '%p %m %u\\n'");
  return {
    ...host,
    snapshot,
    converge: (tasks) => host.converge(tasks, { snapshot }),
    field: () => host.inside("getent shadow ada").split(":")[1],
    home: () => host.inside("getent passwd ada").split(":")[5],
  };
}

test("a password is set, kept and changed, and its hash is in no output or argument", async (context) => {
  const { made, run, converge, field } = await accounts(context);
  const [first, second] = ["first", "second"].map(hashOf);
  const logged = 'echo "$0 $*" >>"$project/arguments"; exec "$real" "$@"';
  wrap(made, Object.fromEntries(["useradd", "usermod", "chpasswd", "awk", "sh"].map((name) => [name, logged])));
  expect((await converge(ada({ password: first }))).diff).toBe("user: ada\npassword: (a hash)");
  expect(await converge(ada({ password: second, update_password: "on_create" }))).toMatchObject({ status: "matched" });
  expect(field()).toBe(first);
  const { stdout, stderr } = await run("plan", ada({ password: second }), { args: ["--show-secrets", "--verbose"] });
  expect((await converge(ada({ password: `${second}\n` }))).diff).toBe("password: (a hash) -> (another hash)");
  expect(field()).toBe(second);
  expect(made.read("arguments")).toContain("chpasswd -e");
  expect(stdout + stderr + made.read("arguments")).not.toContain("$6$");
});

test("a lock stays until the task ends it", async (context) => {
  const { converge, inside, field } = await accounts(context);
  const [first, second] = ["first", "second"].map(hashOf);
  inside("useradd ada");
  await converge(ada({ password: first }));
  expect(field()).toBe(first);
  inside("usermod --lock ada");
  expect(await converge(ada({ password: first }))).toMatchObject({ status: "matched" });
  await converge(ada({ password: second }));
  expect(field()).toBe(`!${second}`);
  expect((await converge(ada({ password_lock: false }))).diff).toBe("password_lock: true -> false");
  expect(field()).toBe(second);
  await converge(ada({ password_lock: true }));
  expect(inside("passwd -S ada")).toMatch(/^ada L/);
  await converge(ada({ password: "!" }));
  await converge(ada({ password_lock: false }));
  expect(field()).toBe("!");
});

test("plain text is refused without being printed, and a failure leaves no user without its password", async (context) => {
  const { made, run, apply, inside, snapshot } = await accounts(context);
  const before = snapshot();
  for (const tasks of [
    ada({ password: "hunter2" }),
    "- !user\n  user: ada\n  password: [hunter2]",
    "- !user { user: ada, password: hunter2, shel: /bin/sh }",
    ada({ password: "{{ plain }}" }),
    ada({ password: "$6$hunter2$cut" }),
    ada({ password: `${hashOf("x")}\nroot:hunter2` }),
    ada({ password: "" }),
  ]) {
    const { code, stdout, stderr } = await run("apply", tasks, { more: "vars: { plain: hunter2 }" });
    expect([code, stdout + stderr]).toEqual([1, expect.not.stringContaining("hunter2")]);
  }
  expect(snapshot()).toBe(before);
  wrap(made, { chpasswd: "echo busy >&2; exit 1" });
  expect(await apply(ada({ password: hashOf("x") }))).toMatchObject(failure("busy"));
  expect(inside("getent passwd ada || true")).toBe("");
});

test("a plan that may not read the shadow file says so", async (context) => {
  requireProgram(context, "sudo", "sudo");
  const { plan, inside } = await accounts(context);
  inside("useradd -m ada; printf 'Defaults !fqdn\\nroot ALL=(ALL) ALL\\n' >/etc/sudoers");
  expect(await plan(ada({ password: "*", with: { sudo: "ada" } }))).toMatchObject(failure("cannot read /etc/shadow"));
});

test("a home is given, moved, or left behind only on purpose", async (context) => {
  const { run, converge, inside, snapshot, home } = await accounts(context);
  await converge(ada({ home: "/home/a b/" }));
  inside("echo mine >'/home/a b/notes'; mkdir /home/taken; useradd -d /home -M service");
  const before = snapshot();
  const refused = [
    [{ home: "/home/new" }, "would stay behind"],
    [{ home: "/home/taken", move_home: true }, "already there"],
    [{ home: "/home/a b/in", move_home: true }, "holds the new one"],
    [{ home: "/home/{{ none }}", move_home: true }, "empty"],
    [{ user: "service", home: "/var/log/new", move_home: true }, "is a system folder"],
  ];
  for (const [keys, message] of refused) {
    const { results } = await run("apply", ada({ ...keys, ...IGNORE_ERRORS }), { more: 'vars: { none: "" }' });
    expect(results).toMatchObject([failure(message)]);
  }
  expect(snapshot()).toBe(before);

  const moved = await converge(ada({ home: "/home/team/ada", move_home: true }));
  expect(moved.diff).toBe("home: /home/a b -> /home/team/ada (its files move)");
  expect([home(), inside("cat /home/team/ada/notes; test ! -e '/home/a b'")]).toEqual(["/home/team/ada", "mine"]);
  const left = await converge(ada({ home: "/home/fresh", move_home: false }));
  expect(left.diff).toContain("it is made; files and SSH keys stay in /home/team/ada");
  expect(inside("stat -c %U /home/fresh /home/fresh/.profile /home/team/ada")).toBe("ada\nada\nada");
  expect((await converge(task("user", { user: "service", home: "/home/taken" }))).message).toContain("someone else");
});
