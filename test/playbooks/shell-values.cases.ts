import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { task } from "../support/alternate-root.js";
import { onHost } from "../support/playbooks.js";

export function shellValueCases(transport) {
  describe(`over ${transport}`, () => {
    test("a space does not make rm take other folders", async (context) => {
      const files = { "w/old/a": "", "w/logs/a": "", "w/old logs/a": "" };
      const { made, apply } = await onHost(context, transport, { files });
      const more = "vars: {dir: old logs}";
      const alone = await apply(task("shell", { cmd: "cd {{ here }}/w && rm -rf {{ dir }}" }), { more });
      expect(alone.message).toMatch(/has a space in it.*\n.*in quotes.*unsafe: true/);
      expect(readdirSync(made.path("w"))).toEqual(["logs", "old", "old logs"]);
      await apply(task("shell", { cmd: "cd {{ here }}/w && rm -rf ./{{ dir }}" }), { more });
      expect(readdirSync(made.path("w"))).toEqual(["logs", "old"]);
    });
  });
}
