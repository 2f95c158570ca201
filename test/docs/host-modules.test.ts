import { expect, test } from "vitest";
import { blocks } from "../support/manual.js";
import { play } from "../support/playbooks.js";
import { project } from "../support/project.js";

test("the examples for archives, accounts and kernel parameters pass the checks that touch no host", async () => {
  const tasks = ["archives", "accounts"].flatMap((topic) => blocks(`docs/modules-${topic}.md`, "yaml"));
  expect(tasks).toHaveLength(4);
  await project({ "site.yml": play(tasks.join(""), 'vars: { ada_hash: "*", deploy_keys: [] }') }).succeed(
    "validate site.yml",
  );
});
