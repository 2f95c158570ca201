import { expect } from "vitest";
import { project } from "./project.js";
import { startSshd } from "./sshd.js";

export const TRANSPORTS = ["local", "ssh"];

const indent = (text) => text.replace(/^(?=.)/gm, "    ");

/** A playbook of one play on all hosts. `tasks` is a YAML list, and `more` has the play's other keys. */
export const play = (tasks, more = "") =>
  `- name: test\n  groups: [all]\n${more.replace(/^(?=.)/gm, "  ")}\n  tasks:\n${indent(tasks)}\n`;

/** Runs the CLI with `--json`. A failed result gets its errors as its `message`. */
export async function runEvents(made, args, options) {
  const ended = await made.run([...(typeof args === "string" ? args.split(" ") : args), "--json"], options);
  expect(ended.stderr).not.toMatch(/\[internal\]|node:internal/);
  const events = ended.stdout.split("\n").filter(Boolean).map(JSON.parse);
  const results = events
    .filter(({ event }) => event === "result")
    .map((result) => {
      const said = result.errors?.map(({ message, hint = "" }) => `${message}\n${hint}`).join("\n");
      return said === undefined ? result : { ...result, message: said };
    });
  return {
    ...ended,
    events,
    results,
    recap: events.find(({ event }) => event === "recap"),
    statuses: results.map(({ status }) => status),
    echoed: results
      .filter(({ module, status }) => module === "echo" && status === "passive")
      .map(({ message = "" }) => message),
  };
}

/** An inventory whose hosts are all this machine, with no SSH. */
export function localHosts(groups, hostVariables = {}) {
  const hosts = new Set(Object.values(groups).flatMap((group) => group.hosts ?? group));
  const files = Object.entries(groups).map(([name, group]) => [
    `inventory/groups/${name}`,
    Array.isArray(group) ? { hosts: group } : group,
  ]);
  for (const host of hosts)
    if (typeof host === "string")
      files.push([`inventory/host_vars/${host}`, { jet_ssh_hostname: "localhost", ...hostVariables[host] }]);
  return Object.fromEntries(files);
}

/**
 * A project with one host, reached by "local", "ssh" or "jump". `env(made)` gives the host's variables, and the
 * playbook variable `here` is the project's folder. `plan`, `apply` and `converge` give the last task's result.
 */
export async function onHost(context, transport, { files = {}, env = () => ({}), sshd = {} } = {}) {
  const made = project(files);
  const flags = ["--extra-vars", JSON.stringify({ here: made.directory })];
  let server;
  if (transport !== "local") {
    const jump = transport === "jump" ? await startSshd(context) : undefined;
    server = await startSshd(context, { ...sshd, env: env(made), jump });
    made.write({ "inventory/groups/web": { hosts: ["web1"] } });
    flags.push("--inventory", "inventory", "--ssh-config", server.sshConfig);
  }
  function run(command, tasks, { more, args = [], clock } = {}) {
    made.write({ "site.yml": play(tasks, more) });
    return runEvents(made, [command, "site.yml", ...flags, ...args], {
      env: server === undefined ? env(made) : {},
      clock,
    });
  }
  async function last(command, tasks, options) {
    const { results, stderr } = await run(command, tasks, options);
    return results.at(-1) ?? { status: "failed", message: stderr };
  }
  return {
    made,
    server,
    flags,
    run,
    plan: (tasks, options) => last("plan", tasks, options),
    apply: (tasks, options) => last("apply", tasks, options),
    /** The plan changes nothing and predicts the apply, and a second apply changes nothing. It has the plan's diff. */
    async converge(tasks, { snapshot, ...options }) {
      const before = snapshot();
      const planned = await run("plan", tasks, options);
      expect(planned.code, planned.stderr).toBe(0);
      expect(snapshot()).toEqual(before);
      const applied = await run("apply", tasks, options);
      const outline = ({ results }) => results.map(({ status, fields }) => ({ status, fields }));
      expect(outline(applied), applied.stderr).toEqual(outline(planned));
      const after = snapshot();
      const again = await run("apply", tasks, options);
      expect(
        again.statuses.filter((status) => status !== "passive"),
        again.stderr,
      ).toSatisfy((all) => all.every((status) => status === "matched"));
      expect(snapshot()).toEqual(after);
      return { ...applied.results.at(-1), diff: planned.results.at(-1).diff };
    },
  };
}
