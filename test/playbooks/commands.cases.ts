import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { binFirst, echo, task, wrap } from "../support/alternate-root.js";
import { TestClock } from "../support/clock.js";
import { onHost } from "../support/playbooks.js";
import { pidsIn } from "./connections/fixtures.js";

export function commandCases(transport) {
  describe(`over ${transport}`, () => {
    test("shell runs any script, and saves its status and both streams", async (context) => {
      const { run } = await onHost(context, transport);
      const script = "if true; then echo '  out'; fi; (echo err >&2); for n in 1; do exit 3; done";
      const { results, echoed, code } = await run(
        "apply",
        task("shell", { cmd: script, save: "r", and: { ignore_errors: true } }) + echo("{{r.rc}}:{{r.out}}"),
      );
      expect(results[0]).toMatchObject({
        status: "failed",
        ignored: true,
        message: expect.stringContaining("exited with 3"),
      });
      expect([code, echoed]).toEqual([0, ["3:  out\nerr"]]);
    });

    test("what a host prints is kept byte for byte, and never rendered or evaluated", async (context) => {
      const printed = "{{ secret }} {{#if}} (eq 1 1) !Call [fail, x] {{{{";
      const { made, run } = await onHost(context, transport, { files: { printed, "templates/a.hb": "{{ r.out }}" } });
      const tasks = [
        task("shell", { cmd: "cat {{ here }}/printed", save: "r", changed_when: "(contains out 'secret')" }),
        task("set", { vars: { again: "{{ r.out }}" } }),
        task("echo", { msg: "{{ item }}", with: { items: ["{{ again }}"] } }),
        task("template", { src: "a.hb", dest: "{{ here }}/copy" }),
        task("shell", { cmd: "echo '(fail 1)'", failed_when: "{{ out }}", and: { ignore_errors: true } }),
      ];
      const { echoed, results } = await run("apply", tasks.join(""), { more: "vars: {secret: leaked}" });
      expect([echoed, made.read("copy")]).toEqual([[printed], printed]);
      // As text it is merely true. As an expression it would be a call.
      expect(results.at(-1).message).toContain("failed_when holds");
    });

    test("an external module gets typed JSON for each item, and its map is the result", async (context) => {
      const program = `#!${process.execPath}\nconsole.error("noise"); console.log(JSON.stringify({got: require("fs").readFileSync(0, "utf8"), changed: false}));`;
      const { run } = await onHost(context, transport, { files: { "modules/mirror": program } });
      const tasks = `- !external
  use: mirror
  params: {n: 1, yes: true, nested: {list: ["{{ item }}"]}, text: "{{ n }}"}
  save: r
  changed_when: changed
  with: {items: ["a\\"b\\nc"]}
- !external {use: mirror, params: {x: "{{ undefined }}"}, with: {condition: (isdefined undefined)}}
${echo("{{ r.rc }} {{ r.got }}")}`;
      const { statuses, echoed, stderr } = await run("apply", tasks, { more: "vars: {n: 5}" });
      expect(statuses, stderr).toEqual(["passive", "skipped", "passive"]);
      expect(echoed).toEqual(['0 {"n":1,"yes":true,"nested":{"list":["a\\"b\\nc"]},"text":"5"}']);
    });

    test("facts describe the host", async (context) => {
      const { made, run } = await onHost(context, transport, { env: binFirst });
      wrap(made, { facter: `echo '{"os": {"name": "Scripted"}}'` });
      const { echoed } = await run(
        "plan",
        `- !facts\n${echo("{{jet_os_type}} {{jet_os_release_id}} {{facts.host}}")}- !facts {facter: true}\n${echo("{{facter.os.name}}")}`,
      );
      const id = /^ID="?(\w+)/m.exec(readFileSync("/etc/os-release", "utf8"))[1];
      expect(echoed).toEqual([`Linux ${id} ${transport === "local" ? "localhost" : "web1"}`, "Scripted"]);
    });

    test("a time-out stops the command, and a retry begins again", async (context) => {
      const { made, run } = await onHost(context, transport);
      const cmd = "cd {{ here }}; if [ -e tried ]; then echo ok >done; else echo $$ >tried; sleep 60; fi";
      const clock = new TestClock();
      const running = run("apply", task("shell", { cmd, and: { timeout: 3600, retry: 2, delay: 0 } }), { clock });
      await pidsIn(made.path("tried"), 1);
      clock.expire(3_600_000);
      const { events, statuses } = await running;
      expect(events.filter(({ event }) => event === "retry")).toMatchObject([
        { attempt: 1, attempts: 3, errors: [{ code: "task-timeout" }] },
      ]);
      expect([statuses, made.read("done")]).toEqual([["executed"], "ok\n"]);
    });
  });
}
