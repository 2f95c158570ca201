import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { renderTemplate } from "../../../src/playbooks/connections/sudo-template.js";
import { childrenOf, connect, content, eventually, failureOf, firstOnPath } from "./fixtures.js";
import { template } from "./sudo.fixtures.js";

describe("with a scripted sudo", () => {
  const PASS_THROUGH = ['while [ "$1" != sh ]; do shift; done', 'exec "$@"'];
  const access = { sudo: { user: "root" } };

  test("the working directory follows the task", async () => {
    const { host, hostWith, files } = connect({ env: { PATH: firstOnPath({ sudo: PASS_THROUGH }) }, access });
    expect((await host.shell("pwd")).out).toBe(`${files.directory}\n`);
    expect((await hostWith({ directory: files.home }).shell("pwd")).out).toBe(`${files.home}\n`);
  });

  test.for([
    ["gives up", "exit 1"],
    ["goes on", PASS_THROUGH.join("\n")],
  ])("a password that sudo leaves unread when it %s is not run", async ([, ending]) => {
    const sudo = [
      '[ "$1" = -n ] && { echo "a password is required" >&2; exit 1; }',
      "printf password: >&2",
      // With no time to wait, `read` only says whether a line has arrived.
      "bash -c 'until read -t 0; do sleep 0.01; done'",
      ending,
    ];
    const { host, files } = connect({
      env: { PATH: firstOnPath({ sudo }) },
      access,
      sudoPassword: async () => "touch ran",
    });
    expect((await failureOf(host.stat("/"))).code).toBe("sudo");
    expect(files.has("ran")).toBe(false);
  });

  test("the rest of a file is not run by the login shell when the elevated one dies", async () => {
    const { host, files } = connect({ env: { PATH: firstOnPath({ sudo: PASS_THROUGH }) }, access });
    writeFileSync(files.path("file"), "old");
    const pid = (await host.shell("echo $PPID")).out.trim();
    const line = Buffer.from("touch ran\n");
    async function* chunks() {
      yield line;
      const readers = await eventually(() => {
        const found = childrenOf(pid).flatMap(childrenOf);
        expect(found).toHaveLength(2);
        return found;
      });
      // A reader may end by itself once another is killed, which process.kill would throw for.
      spawnSync("sh", ["-c", `kill -KILL ${pid} ${readers.join(" ")}`]);
      for (let count = 1; count < 100; count++) yield line;
    }
    const failed = await failureOf(host.write("file", { ...content(String(line).repeat(100)), chunks }, {}));
    expect(failed.message).toMatch(/lost the connection|cannot store|does not match/);
    await eventually(() => expect([readdirSync(files.directory), files.read("file")]).toEqual([["file"], "old"]));
  });
});

describe("a sudo_template", () => {
  test.for([
    "printf '%s|' {{jet_sudo_user}}; {{jet_command}}",
    `printf '%s|' '{{jet_sudo_user}}'; sh -c '{{jet_command}}'`,
    `: "it's" \\'; printf '%s|' "{{jet_sudo_user}}"; sh -c "{{jet_command}}"`,
  ])("keeps any user name as text in %s", async (text) => {
    const names = fc.string({ unit: fc.constantFrom(..."a '\"\\$`;&|(*\né"), minLength: 1 });
    const property = fc.asyncProperty(names, async (user) => {
      const script = await renderTemplate(template(text), user, `printf %s '$a"\\b' "'"`);
      expect(execFileSync("sh", ["-c", script], { encoding: "utf8" })).toBe(`${user}|$a"\\b'`);
    });
    await fc.assert(property, { seed: 6, numRuns: Number(process.env.RUNS ?? 30) });
  });

  test.for([
    ["sudo -u {{jet_sudo_user}} sh", "root", "does not use {{jet_command}}"],
    ["su -c '{{jet_command}}", "root", "not closed"],
    ["su {{jet_sudo_user}} -c '{{jet_command}}'", "--help", "dash"],
    ["su -c 'sudo -u {{jet_sudo_user}} {{jet_command}}'", "a; id", "inside another command"],
  ])("%s is refused for %s", async ([text, user, message]) => {
    expect((await failureOf(renderTemplate(template(text), user, "id"))).message).toContain(message);
  });
});
