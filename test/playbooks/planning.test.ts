import { chmodSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { task } from "../support/alternate-root.js";
import { play, runEvents } from "../support/playbooks.js";
import { project } from "../support/project.js";

const reading = (cmd, more = {}) => task("shell", { cmd, changed_when: false, ...more });
const handlers = (...tasks) => `handlers:\n${tasks.join("")}`;
const plan = (tasks, more) => runEvents(project({ "site.yml": play(tasks, more) }), "plan site.yml --exit-code");

describe("a command whose changed_when is false", () => {
  test("is no change, is not run, and notifies nobody", async () => {
    const tasks =
      reading("touch ran", { save: "r", and: { notify: "h" } }) +
      reading("echo {{ r.rc }}") +
      task("external", { use: "probe", changed_when: false });
    const made = project({
      "site.yml": play(tasks, handlers(task("shell", { cmd: "true", with: { subscribe: "h" } }))),
      "modules/probe": "#!/bin/sh\ntouch ran; echo {}",
    });
    chmodSync(made.path("modules/probe"), 0o755);
    const { code, statuses, results } = await runEvents(made, "plan site.yml --exit-code");
    expect([code, statuses, made.has("ran")]).toEqual([0, ["passive", "passive", "passive"], false]);
    expect(results[0].diff).toBe("touch ran");
    expect((await runEvents(made, "apply site.yml")).statuses).toEqual(statuses);
  });

  test("saves what is unknown, and one that depends on its result is a change", async () => {
    const tasks =
      reading("true", { save: "r" }) + task("file", { path: "{{ r.out }}" }) + reading("true", { changed_when: "rc" });
    expect(await plan(tasks)).toMatchObject({ code: 2, statuses: ["passive", "unknown", "executed"] });
  });

  test("is still shown for review, and compared by --expect", async () => {
    const made = project({
      "site.yml": play(reading("uname")),
      "kombustion.yaml": "Playbooks: {web: {Playbook: site.yml}}",
    });
    expect((await made.succeed("plan --exit-code --out plan.json")).stdout).toContain("| uname");
    await made.succeed("apply --expect plan.json");
    const { code } = await made.write({ "site.yml": play(reading("touch ran")) }).run("apply --expect plan.json");
    expect([code, made.has("ran")]).toEqual([1, false]);
  });
});

describe("--expect refuses a change that the diff does not show", () => {
  const program = (word) => `#!/bin/sh\necho ${word} > out\necho '{}'\n`;
  const secret = "vars: {token: !Call [sensitive, hunter2]}";
  test.for([
    ["a binary file", task("copy", { src: "a", dest: "out" }), "files/a", "\0one", "\0two"],
    ["a file in a folder", task("copy", { src: "d/", dest: "out" }), "files/d/a", "\0one", "\0two"],
    ["an external program", task("external", { use: "a" }), "modules/a", program("one"), program("two")],
    [
      "a template with a secret",
      task("template", { src: "a", dest: "out" }),
      "templates/a",
      "{{ token }}",
      "{{ token }}!",
    ],
  ])("in %s", async ([_, tasks, file, planned, edited]) => {
    const made = project({ "site.yml": play(tasks, secret), [file]: planned });
    await made.succeed("plan site.yml --out plan.json");
    const refused = await made.write({ [file]: edited }).run("apply site.yml --expect plan.json");
    expect([refused.code, made.has("out")]).toEqual([1, false]);
    expect(refused.stderr).toContain("would do what was not planned");
    await made.write({ [file]: planned }).succeed("apply site.yml --expect plan.json");
    expect(made.has("out")).toBe(true);
  });
});

describe("a plan", () => {
  const CHANGE = task("file", { path: "new", and: { notify: "h" } });
  const on = (subscribe, more = {}) => ({ with: { subscribe, ...more } });

  test("shows a handler's command, its condition and its faults, and goes on to what uses its result", async () => {
    const more = handlers(
      task("shell", { cmd: "touch ran", save: "r", ...on("h") }),
      task("shell", { cmd: "true", ...on("h", { condition: false }) }),
      task("copy", { src: "{{ facts.host }}", dest: "b", ...on("h") }),
    );
    const made = project({ "site.yml": play(CHANGE, more) + play(task("echo", { msg: "{{ r.rc }}" })) });
    const { code, statuses, results, stderr } = await runEvents(made, "plan site.yml");
    expect([code, statuses]).toEqual([0, ["created", "notified", "skipped", "notified", "unknown"]]);
    expect([results[1].diff, made.has("ran"), stderr]).toEqual([
      "touch ran",
      false,
      expect.stringContaining("may fail"),
    ]);
  });

  test("shows every handler that a name which is not known yet could notify", async () => {
    const tasks = reading("echo h", { save: "r" }) + task("file", { path: "a", and: { notify: "{{ r.out }}" } });
    const { statuses } = await plan(tasks, handlers(task("shell", { cmd: "true", ...on("h") })));
    expect(statuses).toEqual(["passive", "unknown", "notified"]);
  });

  test("does not skip a task by what !stat saw before a command has run", async () => {
    const guarded =
      task("stat", { path: "made", save: "s" }) + task("shell", { cmd: "rm made", with: { condition: "s.exists" } });
    expect((await plan(task("shell", { cmd: "touch made" }) + guarded)).statuses.at(-1)).toBe("unknown");
    expect((await plan(reading("true") + guarded)).statuses.at(-1)).toBe("skipped");
  });
});
