import { describe, expect, test } from "vitest";
import { echo, task, tree } from "../support/alternate-root.js";
import { onHost } from "../support/playbooks.js";

export function guardedCommandCases(transport) {
  describe(`over ${transport}`, () => {
    test("creates and removes make a command converge", async (context) => {
      const { made, converge } = await onHost(context, transport, { files: { "out/a b.tmp": "" } });
      const snapshot = () => tree(made.path("out"));
      for (const keys of [
        { cmd: "touch {{ here }}/out/made", creates: "{{ here }}/out/made" },
        { cmd: "touch {{ here }}/out/app-1.2", creates: "{{ here }}/o?t/app-[0-9]*" },
        { cmd: "rm {{ here }}/out/*.tmp", removes: "{{ here }}/out/a *.tmp" },
      ]) {
        const { status, diff } = await converge(task("shell", keys), { snapshot });
        expect([status, diff]).toEqual(["executed", keys.cmd.replace("{{ here }}", made.directory)]);
      }
    });

    test("a value in a glob stays text", async (context) => {
      const names = ["*", "?", "[x]", "a\\b", "$(touch ran)", "a b'"];
      const { made, run } = await onHost(context, transport, { files: { "out/x.1": "", "out/ab.1": "" } });
      const tasks = task("shell", { cmd: "true", creates: "{{ here }}/out/{{ item }}.*", with: { items: names } });
      expect((await run("apply", tasks)).statuses).toEqual(names.map(() => "executed"));
      made.write(Object.fromEntries(names.map((name) => [`out/${name}.1`, ""])));
      expect((await run("apply", tasks)).statuses).toEqual(names.map(() => "matched"));
      expect(made.has("ran")).toBe(false);
    });

    test("a plan runs a read-only command, and knows what it saves", async (context) => {
      const { run, made } = await onHost(context, transport, { files: { version: "7\n" } });
      const read = task("shell", { cmd: "cat {{ here }}/version", read_only: true, save: "r", and: { notify: "h" } });
      for (const command of ["plan", "apply"]) {
        const { statuses, echoed, code } = await run(command, read + echo("{{ r.out }}"), {
          more: "handlers: [!fail {with: {subscribe: h}}]",
          args: command === "plan" ? ["--exit-code"] : [],
        });
        expect([code, statuses, echoed]).toEqual([0, ["passive", "passive"], ["7"]]);
      }
      const removal = task("file", { path: made.path("version"), remove: true });
      const { statuses } = await run("plan", removal + read + echo("{{ r.out }}"));
      expect(statuses).toEqual(["removed", "unknown", "unknown"]);
    });
  });
}
