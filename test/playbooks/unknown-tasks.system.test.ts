import { expect, test } from "vitest";
import { failure, task } from "../support/alternate-root.js";
import { requireProgram } from "../support/prerequisites.js";
import { namespacedHost } from "./namespaced-host.fixtures.js";

test("a task as a user that an earlier task creates is known at apply", async (context) => {
  requireProgram(context, "sudo", "sudo");
  const { made, run, plan } = await namespacedHost(context);
  await made.succeed("init");
  await made.succeed("add kombustion:host");
  const asApp = { with: { sudo: "shopapp" } };
  const write = task("copy", { content: "x", dest: "/home/shopapp/x", ...asApp });
  expect(await plan(write)).toMatchObject(failure("cannot become shopapp"));
  const tasks = `${task("user", { user: "shopapp" })}${write}${task("shell", { cmd: "id", read_only: true, ...asApp })}
- !block { with: { sudo: shopapp }, tasks: [!file { path: /home/shopapp/y }] }
- !kombustion::host::symlink { path: /home/shopapp/z, target: y, with: { sudo: shopapp } }
- !file { path: /home/z }`;
  expect(await run("plan", tasks)).toMatchObject({
    code: 0,
    statuses: ["created", "unknown", "unknown", "unknown", "unknown", "created"],
  });
});

test("a planned edit of a file is forgotten once another module changes that file", async (context) => {
  const { run, inside } = await namespacedHost(context);
  inside("mkdir /etc/sysctl.d");
  const ttl = (value) => task("sysctl", { key: "net.ipv4.ip_default_ttl", value, sysctl_set: false });
  expect((await run("plan", ttl(70) + ttl(70))).statuses).toEqual(["modified", "matched"]);
  const copy = task("copy", { content: "", dest: "/etc/sysctl.d/99-kombustion.conf" });
  expect((await run("plan", ttl(70) + copy + ttl(70))).statuses).toEqual(["modified", "unknown", "unknown"]);

  inside("useradd -m ada; mkdir /home/ada/.ssh");
  const key = task("authorized_key", {
    user: "ada",
    key: "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAINnbhccBq9Xlr1VTNigFBRdMoBZrN2XpcWVB2+NsTmEc",
  });
  const removal = task("directory", { path: "/home/ada/.ssh", remove: true, recurse: true });
  expect((await run("plan", key + removal + key)).statuses).toEqual(["created", "removed", "unknown"]);
});
