import { describe, expect, test } from "vitest";
import { task } from "../support/alternate-root.js";
import { localHosts, play, runEvents } from "../support/playbooks.js";
import { BIN, project } from "../support/project.js";

const CREATE = play(task("file", { name: "Make it", path: "made" }));

describe("plan and apply", () => {
  test("print each task and a recap, and --exit-code tells of changes", async () => {
    const made = project({ "site.yml": CREATE });
    expect(await made.run("plan site.yml --exit-code")).toMatchObject({
      code: 2,
      stderr: "",
      stdout:
        "Play test: localhost\n  Make it\n    to create   localhost\n\nRecap\n  localhost  1 to create\n\n1 change to make on 1 host.\n",
    });
    expect((await made.succeed("apply site.yml")).stdout).toContain("1 change made on 1 host.");
    expect((await made.succeed("plan site.yml --exit-code")).stdout).toContain("No changes to make");
  });

  test("hosts with nothing to do share a line, and a host's text cannot steer the terminal", async () => {
    const tasks =
      task("directory", { path: "." }) +
      task("shell", { cmd: "printf 'a\\033[2J\\nRecap'", save: "r" }) +
      task("echo", { msg: "{{ r.out }}" });
    const made = project({ ...localHosts({ web: ["a", "b"] }), "site.yml": play(tasks) });
    const { stdout } = await made.succeed("apply site.yml -i inventory");
    expect(stdout).toContain("    matched     a, b\n");
    expect(stdout).toContain("      | a\ufffd[2J\n      | Recap\n");
  });

  test("--json prints one event on each line", async () => {
    const { events } = await runEvents(project({ "site.yml": CREATE }), "apply site.yml --yes");
    expect(events.map(({ event }) => event)).toEqual(["play", "task", "start", "result", "finish", "recap"]);
    expect(events[3]).toEqual({
      event: "result",
      host: "localhost",
      task: "Make it",
      module: "file",
      status: "created",
    });
    expect(events[5]).toEqual({ event: "recap", hosts: { localhost: { created: 1 } }, failed: [], pending: [] });
  });

  test("a terminal shows who is still at work", async () => {
    const made = project({
      "site.yml": play(task("shell", { name: "Slow", cmd: "until [ -e go ]; do sleep 0.1; done" })),
    });
    const running = made.exec("script", ["-qec", `"${process.execPath}" "${BIN}" apply site.yml`, "/dev/null"], {
      stdin: "pipe",
    });
    await running.printed(/working +localhost +Slow +\d+ s/);
    made.write({ go: "" });
    expect((await running).code).toBe(0);
  });

  test.for([
    ["plan site.yml --region eu-west-1", "--region is for a template"],
    ["plan site.yml --tag a=b", "--tag is for a template"],
    ["apply stack.yaml --limit-hosts a", "--limit-hosts is for a playbook"],
    ['apply site.yml -e {"a":1}', "--extra-vars"],
    ["apply site.yml --extra-vars a=1", "JSON map"],
    ["apply site.yml --threads 0", "whole number"],
    ["apply site.yml --ssh-config absent", "does not exist"],
    ["apply site.yml --ask-sudo-password", "Standard input ended"],
    ["apply absent.yml -i inventory", "inventory"],
  ])("%s is refused", async ([command, cause]) => {
    const made = project({ "site.yml": CREATE, "stack.yaml": "---\nResources: {}" });
    expect(await made.fail(command)).toContain(cause);
    expect(made.has("made")).toBe(false);
  });
});

describe("jet", () => {
  test("check-local changes nothing, __simulate reaches no host, and local runs playbooks in order", async () => {
    const made = project({ "a.yml": CREATE, "b.yml": play(task("shell", { cmd: "mv made {{ to }}" })) });
    await made.succeed("jet check-local -p a.yml");
    await made.succeed("jet __simulate -p a.yml");
    expect(made.has("made")).toBe(false);
    const { stdout } = await made.succeed('jet local -p a.yml:b.yml -e {"to":"moved"} -t 4 -vvv');
    expect([made.has("moved"), stdout.includes('{"rc":0,"out":""}')]).toEqual([true, true]);
  });

  test("JET_LOG gets Jet's events, and is left out if it cannot be written", async () => {
    const made = project({
      "a.yml": play("- !fail", "roles: [r]"),
      "roles/r/role.yml": "name: r\ntasks: [t]",
      "roles/r/tasks/t": "- !echo {msg: x}",
    });
    expect((await made.run("jet local -p a.yml", { env: { JET_LOG: "log" } })).code).toBe(1);
    expect(
      made
        .read("log")
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).event)
        .join(" "),
    ).toBe("PLAYBOOK_START PLAY_START ROLE_START TASK_START TASK_STATUS TASK_START TASK_FAILED SUMMARY");
    await made.write({ "a.yml": CREATE }).succeed("jet local -p a.yml", { env: { JET_LOG: "absent/log" } });
  });

  test("prints its help with no arguments, and its version", async () => {
    expect((await project().succeed("jet")).stdout).toContain("--playbook");
    expect((await project().succeed("jet --version")).stdout).toMatch(/^\d+\.\d+/);
  });

  test.for([
    ["jet locl -p a.yml", "Did you mean local?"],
    ["jet -p a.yml", "No mode"],
    ["jet local", "No playbook"],
    ["jet local -p a.yml -i inventory", "takes no inventory"],
    ["jet check-ssh -p a.yml", "needs an inventory"],
    ["jet local -p a.yml --nope", "unknown option"],
    ["jet show-inventory -i inventory --show-hosts b", "no host called b"],
  ])("%s is refused", async ([command, cause]) => {
    expect(await project({ "a.yml": CREATE, ...localHosts({ web: ["a"] }) }).fail(command)).toContain(cause);
  });
});
