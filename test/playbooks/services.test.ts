import { describe, expect, test } from "vitest";
import { task } from "../support/alternate-root.js";
import { project } from "../support/project.js";

describe("sd_service", () => {
  test.for([
    [{ restart: true, started: false }, "contradicts"],
    [{ reload: true, started: false }, "contradicts"],
    [{ reload: true, restart: true }, "contradicts"],
    [{ service: undefined, daemon_reload: true, started: true }, "`service` is required"],
  ])("%j is refused before any task runs", async ([keys, cause]) => {
    const made = project();
    const contradiction = task("sd_service", { service: "demo", ...keys });
    made.write({ "site.yml": `- name: site\n  groups: [all]\n  tasks:\n    ${contradiction}` });
    expect(await made.fail("plan site.yml")).toContain(cause);
  });
});
