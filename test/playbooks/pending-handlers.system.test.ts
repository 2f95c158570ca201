import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startSshd } from "../support/sshd.js";
import { afterFailedApply, records } from "./pending-handlers.fixtures.js";

test("it belongs to its host's address, which it does not spell out", async (context) => {
  const { sshConfig, home } = await startSshd(context);
  const at = (address) => `jet_ssh_hostname: !Call [sensitive, ${address}]`;
  const files = { "i/groups/web": "hosts: [a]", "i/host_vars/a": at("hidden-one") };
  const command = `apply site.yml -i i --ssh-config ${sshConfig}`;
  const made = await afterFailedApply(command, files);
  const text = readFileSync(records(made)[0], "utf8");
  expect([JSON.parse(text).version, text.includes("hidden")]).toEqual([1, false]);
  writeFileSync(join(home, "fixed"), "");
  expect((await made.write({ "i/host_vars/a": at("hidden-two") }).succeed(command)).stderr).toContain(
    "another address",
  );
  expect(existsSync(join(home, "restarts"))).toBe(false);
  await made.write(files).succeed(command);
  expect(readFileSync(join(home, "restarts"), "utf8")).toBe("a\n");
});
