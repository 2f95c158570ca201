import { expect, test } from "vitest";
import { localHosts, play, runEvents } from "../support/playbooks.js";
import { project } from "../support/project.js";

async function echoedBy(site, files = {}, args = "") {
  const hosts = localHosts({ web: ["a", "b"] }, { a: { tier: "small" }, b: { tier: "large" } });
  const made = project({ ...hosts, "site.yml": site, ...files });
  const { echoed, code, stderr } = await runEvents(made, `apply site.yml -i inventory --threads 1${args}`);
  expect(code, stderr).toBe(0);
  return echoed;
}

test("a block's condition sees what the task before it set on another host", async () => {
  const site = play(`- !set { vars: { ready: true } }
- !block
  with: { condition: hostvars.b.ready }
  tasks:
    - !shell { cmd: echo once, save: r, with: { run_once: true } }
    - !echo { msg: "{{ hostvars.b.r.out }}" }`);
  expect(await echoedBy(site)).toEqual(["once", "once"]);
});

test("another host's variables reach the hierarchy of its lookups, and its addresses are gathered", async () => {
  const text =
    "{{ size }} {{ hostvars.b.size }} {{ isdefined hostvars.b.jet_fqdn }} {{ isdefined hostvars.b.facts.networking }} {{ isdefined hostvars.b.networking }}";
  const files = {
    "hiera.yaml": "version: 5\nhierarchy: [{name: Tier, path: '%{tier}.yaml'}]\n",
    "data/small.yaml": "size: 1",
    "data/large.yaml": "size: 9",
  };
  const site = play(`- !echo { msg: "${text}" }`, "vars: { size: !Call [lookup, size] }");
  expect(await echoedBy(site, files, " --limit-hosts a")).toEqual(["1 9 true true false"]);
});
