import { execFileSync, spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { failure, IGNORE_ERRORS, task } from "../support/alternate-root.js";
import { makeKey } from "../support/loopback-sshd.mjs";
import { localHosts, play, runEvents } from "../support/playbooks.js";
import { requireProgram } from "../support/prerequisites.js";
import { startSshd } from "../support/sshd.js";
import { namespacedHost } from "./namespaced-host.fixtures.js";

const FILE = "/home/ada/.ssh/authorized_keys";
const forAda = (key, keys = {}) => task("authorized_key", { user: "ada", key, ...keys });

async function withAda(context) {
  const host = await namespacedHost(context);
  host.inside("useradd -m -u 54010 -s /bin/sh -p '*' ada; useradd -m -u 54011 -s /bin/sh -p '*' bob");
  const [one, two, three] = ["one", "two", "three"].map((name) =>
    makeKey(host.made.path(name), { comment: `${name}@laptop` }).trim(),
  );
  const snapshot = () =>
    host.inside("find /home /etc/keys -printf '%p %m %u\\n' -type f -exec cksum {} + 2>/dev/null || true");
  return { ...host, one, two, three, snapshot, converge: (tasks) => host.converge(tasks, { snapshot }) };
}

/** Gives a function that logs in to a strict sshd of the host, and returns what `echo in` printed. */
async function logins(context, { made, inMounts }) {
  const serverConfig = "StrictModes yes\nAuthorizedKeysFile .ssh/authorized_keys /etc/keys/%u";
  const { sshConfig } = await startSshd(context, { wrap: inMounts, serverConfig });
  return (key, user = "ada") => {
    const args = ["-F", sshConfig, "-o", "BatchMode=yes", "-i", made.path(key), `${user}@host`, "echo in"];
    return spawnSync("ssh", args, { encoding: "utf8" }).stdout.trim();
  };
}

test("keys are added, restricted, made exclusive and removed, as a real sshd shows", async (context) => {
  const host = await withAda(context);
  const { converge, inside, made, one, two, three } = host;
  const logIn = await logins(context, host);
  const fingerprint = execFileSync("ssh-keygen", ["-lf", made.path("two.pub")], { encoding: "utf8" }).split(" ")[1];
  expect(logIn("one")).toBe("");
  const { diff } = await converge(forAda(`\ufeff${one}\r\n# note\r\n`) + forAda([two]));
  expect(diff).toBe(`path: ${FILE}\n+ ssh-ed25519 ${fingerprint} two@laptop`);
  expect(inside(`stat -c %U:%a /home/ada/.ssh ${FILE}`)).toBe("ada:700\nada:600");
  expect(["one", "two", "three"].map((key) => logIn(key))).toEqual(["in", "in", ""]);

  const restricted = await converge(forAda(one, { key_options: 'restrict,command="echo \\"s3cret, ok\\""' }));
  expect([restricted.diff.includes("s3cret"), restricted.diff]).toEqual([false, expect.stringContaining("[restrict,")]);
  await converge(forAda(one, { comment: "Zoë's" }));
  expect(logIn("one")).toBe("s3cret, ok");

  await converge(forAda([one, three], { exclusive: true }));
  expect(["one", "two", "three"].map((key) => logIn(key))).toEqual(["in", "", "in"]);
  expect(await converge(forAda(one.replace("one@", "other@"), { remove: true }))).toMatchObject({ status: "removed" });
  expect([logIn("one"), inside(`cat ${FILE}`)]).toEqual(["", three]);

  inside(`chmod 777 /home/ada/.ssh ${FILE}`);
  expect(logIn("three")).toBe("");
  expect(await converge(forAda(three))).toMatchObject({ fields: ["folder", "file"] });
  expect(logIn("three")).toBe("in");
  inside("chmod 777 /home/ada");
  expect([logIn("three"), (await host.plan(forAda(three))).message]).toEqual(["", expect.stringContaining("ignore")]);
});

test("comments and other lines stay byte for byte, and every type of key is taken", async (context) => {
  const { converge, inside, made, one, two } = await withAda(context);
  inside(`mkdir /home/ada/.ssh; printf '# caf\\351\\r\\n#${one}\\n\\nnot a key\\n${two}\\r' >${FILE}`);
  const others = ["rsa", "ecdsa"].map((type) => {
    execFileSync("ssh-keygen", ["-q", "-t", type, "-N", "", "-f", made.path(type)]);
    return made.read(`${type}.pub`).trim();
  });
  await converge(forAda([one, two, one, ...others]));
  expect(inside(`cat ${FILE}`)).toBe(`# caf\xe9\r\n#${one}\n\nnot a key\n${two}\r\n${[one, ...others].join("\n")}`);
  await converge(forAda(one, { exclusive: true }));
  expect(inside(`cat ${FILE}`)).toBe(`# caf\xe9\r\n#${one}\n\nnot a key\n${one}`);
});

test("a bad key is refused without being printed, and `exclusive` locks nobody out", async (context) => {
  const { run, converge, snapshot, made, one, two } = await withAda(context);
  await converge(forAda(one));
  const before = snapshot();
  const secret = made.read("two");
  const inLoop = (items, keys) => forAda("{{ item.key }}", { exclusive: true, with: { items }, ...keys });
  const cases = [
    [forAda(secret), "holds a private key"],
    [forAda("{{ item }}", { with: { items: [secret] } }), "holds a private key"],
    [forAda(secret.split("\n")[1]), "not a whole OpenSSH public key"],
    [forAda(two.replace(/.{4} two.*/, "")), "not a whole OpenSSH public key"],
    [forAda(`${one} ${two}`), "two keys on one line"],
    [forAda(two, { key_options: "from=10.0.0.1" }), "sshd would not accept"],
    [forAda(two, { key_options: "no-ptty" }), "sshd would not accept"],
    [forAda([], { exclusive: true }), "lock everyone out"],
    [forAda("{{ nobody }}", { exclusive: true }), "lock everyone out"],
    [inLoop([{ key: two }, { key: one }]), "each item of this loop"],
    [
      inLoop(
        [two, one].map((key) => ({ key, user: "ada" })),
        { user: "{{ item.user }}" },
      ),
      "each item of this loop",
    ],
  ];
  for (const [tasks, message] of cases) {
    const { code, stdout, stderr } = await run("apply", tasks, { more: 'vars: { nobody: "" }' });
    expect([code, stdout + stderr]).toEqual([1, expect.stringContaining(message)]);
    expect(stdout + stderr).not.toMatch(/b3BlbnNza|OPENSSH|AAAAC3/);
  }
  expect(snapshot()).toBe(before);
  await converge(
    inLoop(
      ["ada", "bob"].map((user) => ({ user, key: two })),
      { user: "{{ item.user }}" },
    ),
  );
});

test("a custom path takes over no shared folder", async (context) => {
  const host = await withAda(context);
  const { converge, inside, one, two } = host;
  const logIn = await logins(context, host);
  await converge(forAda(one, { path: "/etc/keys/ada" }));
  inside("install -m 644 /dev/null /etc/keys/bob");
  await converge(forAda(two, { user: "bob", path: "/etc/keys/bob" }));
  expect(inside("stat -c %U:%a /etc/keys /etc/keys/ada /etc/keys/bob")).toBe("root:755\nada:600\nroot:644");
  expect([logIn("one"), logIn("two", "bob"), logIn("one", "bob")]).toEqual(["in", "in", ""]);
  expect(await host.plan(forAda(one, { manage_dir: false }))).toMatchObject(failure("does not exist"));
});

test("links in the user's home are not followed, and root's own are", async (context) => {
  const { apply, converge, inside, snapshot, one, two } = await withAda(context);
  await converge(forAda(two, { user: "bob" }));
  for (const link of [
    "ln -s /home/bob/.ssh .ssh",
    "ln -s /home/bob/new .ssh",
    `mkdir .ssh; ln -s /home/bob/.ssh/authorized_keys ${FILE}`,
    `mkdir .ssh; ln /home/bob/.ssh/authorized_keys ${FILE}`,
  ]) {
    inside(`cd /home/ada; rm -rf .ssh; ${link}`);
    const before = snapshot();
    expect(await apply(forAda(one))).toMatchObject(failure("has a link"));
    expect(snapshot()).toBe(before);
  }
  inside("rm -r /home/ada/.ssh; mv /home/ada /home/real; ln -s real /home/ada");
  await converge(forAda(one));
  expect(inside("cat /home/real/.ssh/authorized_keys")).toBe(one);
});

test("a user may be made by an earlier task, and may set their own keys", async (context) => {
  requireProgram(context, "sudo", "sudo");
  const { run, converge, inside, one } = await withAda(context);
  const forEve = forAda(one, { user: "eve", ...IGNORE_ERRORS });
  const tasks = forEve + task("user", { user: "eve" }) + forEve;
  expect((await run("plan", tasks)).statuses).toEqual(["failed", "created", "unknown"]);
  expect((await run("apply", tasks)).statuses).toEqual(["failed", "created", "created"]);
  inside("printf 'Defaults !fqdn\\nroot ALL=(ALL) ALL\\n' >/etc/sudoers");
  await converge(forAda(one, { with: { sudo: "ada" } }));
  expect(inside(`cat ${FILE}`)).toBe(one);
});

test("hosts that add keys to one file at once lose none", async (context) => {
  const { made, one, two, three } = await withAda(context);
  const keys = { a: { key: one }, b: { key: two }, c: { key: three } };
  const path = made.path("shared/keys");
  made.write({ ...localHosts({ web: ["a", "b", "c"] }, keys), "shared/keys": "" });
  made.write({ "site.yml": play(forAda("{{ key }}", { user: "root", path })) });
  expect((await runEvents(made, "apply site.yml -i inventory")).statuses).toEqual(Array(3).fill("modified"));
  expect(made.read("shared/keys").trim().split("\n").sort()).toEqual([one, two, three].sort());
});
