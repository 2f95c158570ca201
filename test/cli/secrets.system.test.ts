import { expect, test } from "vitest";
import { onHost, play } from "../support/playbooks.js";
import { CORE, search } from "./leaks.js";

test("a Sensitive value reaches a host over SSH, and no output of a playbook", async (context) => {
  const { made, flags } = await onHost(context, "ssh");
  const tasks = `- !shell { cmd: "printf %s '{{ password }}' | tee {{ here }}/got; exit 3", unsafe: true }`;
  made.write({ "site.yml": play(tasks, `vars: { password: !Call [sensitive, ${CORE}] }`) });
  await search(made, ["plan", "site.yml", ...flags, "--json"]);
  for (const format of [[], ["--json"]]) await search(made, ["apply", "site.yml", ...flags, ...format], 1);
  expect(made.read("got")).toBe(CORE);
});
