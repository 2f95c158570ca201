import { describe, expect, test } from "vitest";
import { task } from "../support/alternate-root.js";
import { project } from "../support/project.js";

describe("sd_service", () => {
  test("restart with started: false is refused before any task runs", async () => {
    const made = project();
    const contradiction = task("sd_service", { service: "demo", restart: true, started: false });
    made.write({ "site.yml": `- name: site\n  groups: [all]\n  tasks:\n    ${contradiction}` });
    expect(await made.fail("plan site.yml")).toContain("contradicts");
  });
});
