import { join } from "node:path";
import { expect } from "vitest";
import { binFirst, task, tree } from "../support/alternate-root.js";
import { onHost, play, runEvents } from "../support/playbooks.js";
import { ROOT } from "../support/project.js";

const MANIFEST = {
  Name: "Hosts",
  Plugins: { host: { Name: join(ROOT, "dist/plugins/host.tgz"), Allow: ["commands"] } },
};

/** Files and paths are below the project's `root`. */
export async function withPlugin(context, transport, files = {}) {
  const below = Object.entries({ keep: "", ...files }).map(([name, content]) => [`root/${name}`, content]);
  const host = await onHost(context, transport, {
    files: { "kombustion.yaml": MANIFEST, ...Object.fromEntries(below) },
    env: binFirst,
  });
  await host.made.succeed("lock");
  const at = (name) => `${host.made.path("root")}/${name}`;
  return {
    ...host,
    at,
    results: async (command, ...tasks) => (await host.run(command, tasks.join(""))).results,
    read: (name) => host.made.read(`root/${name}`),
    converge: (tasks) => host.converge(tasks, { snapshot: () => tree(at("")) }),
    line: (name, keys) => task("kombustion::host::line_in_file", { path: at(name), ...keys }),
    link: (name, keys) => task("kombustion::host::symlink", { path: at(name), ...keys }),
  };
}

export const cron = (keys) => task("kombustion::host::cron", { entry: "backup", ...keys });

export const items = Array.from({ length: 20 }, (_, at) => at);

/** What `applyTogether` writes, if nothing is lost: each playbook's name with each item. */
export const ALL_WRITES = ["A", "B"].flatMap((name) => items.map((item) => `${name}${item}`)).sort();

/** Applies the playbooks A and B at the same time. */
export async function applyTogether(made, taskFor) {
  const runs = ["A", "B"].map((name) => {
    made.write({ [`${name}.yml`]: play(taskFor(name)) });
    return runEvents(made, `apply ${name}.yml`, { env: binFirst(made) });
  });
  for (const { code, stdout } of await Promise.all(runs)) expect(code, stdout).toBe(0);
}
