import { describe, expect, test } from "vitest";
import { echo, task } from "../support/alternate-root.js";
import { localHosts, play, runEvents } from "../support/playbooks.js";
import { project } from "../support/project.js";
import { apply } from "./hosts.fixtures.js";

const failOn = (...hosts) => task("fail", { with: { condition: `(member (split '${hosts}' ',') facts.host)` } });
const fleet = (playbook) =>
  project({
    ...localHosts({ web: ["c", "a"], db: ["b", "d"], front: { subgroups: ["web"], hosts: [] } }),
    "site.yml": playbook,
  });

describe("batches", () => {
  test("take sorted hosts through the whole play in lockstep, and the play's size wins", async () => {
    const made = fleet(
      play(echo("1{{facts.host}}") + echo("2{{facts.host}}"), `batch_size: 3\nhandlers:\n${echo("h{{facts.host}}")}`),
    );
    expect((await apply(made, "--batch-size 1 --threads 1")).echoed.join(" ")).toBe(
      "1a 1b 1c 2a 2b 2c ha hb hc 1d 2d hd",
    );
  });

  test("one that fails whole stops the run, even on its last task", async () => {
    const { echoed, recap, code } = await apply(
      fleet(play(echo("{{facts.host}}") + failOn("a", "b"))),
      "--batch-size 2",
    );
    expect([code, echoed.sort(), recap.failed]).toEqual([1, ["a", "b"], ["a", "b"]]);
    expect(recap.stopped).toContain("batch 1");
  });
});

test("a failed host is dropped for good, the rest go on, and its pending handler can be run later", async () => {
  const handlers = `handlers:\n${echo("restart {{facts.host}}", { with: { subscribe: "restart app" } })}`;
  const change = task("file", { path: "{{facts.host}}.conf", and: { notify: "restart app" } });
  const made = fleet(
    play(change + task("shell", { cmd: "test {{facts.host}} != b -o -e fixed" }), handlers) +
      play(echo("later {{facts.host}}")),
  );
  const { stdout, stderr, code } = await made.run("apply site.yml -i inventory");
  expect([code, stdout.match(/later \w/g).sort()]).toEqual([1, ["later a", "later c", "later d"]]);
  expect(stderr).toContain("error: b: shell: the command exited with 1.");
  expect(stdout).toContain("--notify 'restart app' --limit-hosts b\n");
  made.write({ fixed: "" });
  const resumed = await runEvents(made, [
    "apply",
    "site.yml",
    "-i",
    "inventory",
    "--notify",
    "restart app",
    "--limit-hosts",
    "b",
  ]);
  expect([resumed.code, resumed.echoed]).toEqual([0, ["restart b", "later b"]]);
});

test("both limits must hold, a group has its descendants, and an unknown name is fatal", async () => {
  const made = fleet(play(echo("{{facts.host}}")));
  expect((await apply(made, "--limit-groups front --limit-hosts a:b")).echoed).toEqual(["a"]);
  expect(await made.fail("apply site.yml -i inventory --limit-groups wbe")).toContain("Did you mean web?");
  expect(await made.fail("apply site.yml -i inventory --limit-groups db --limit-hosts a")).toContain("leave no hosts");
  expect(await made.fail(["apply", "site.yml", "-i", "inventory", "--limit-hosts", ""])).toContain("It is empty");
});
