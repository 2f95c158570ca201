import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { task } from "../support/alternate-root.js";
import { play } from "../support/playbooks.js";
import { project } from "../support/project.js";

export const NOTIFY = { and: { notify: "restart" } };
export const CHANGE = task("file", { path: "app.conf", ...NOTIFY });
export const GATE = task("shell", { cmd: "test -e fixed" });
export const handler = (cmd = "echo {{ facts.host }} >> restarts", subscribe = "restart") =>
  `handlers:\n${task("shell", { cmd, with: { subscribe } })}`;
export const site = (tasks, more = handler(), files = {}) => project({ "site.yml": play(tasks, more), ...files });

export function records({ home }) {
  const folder = join(home, ".local/state/kombustion");
  const all = existsSync(folder) ? readdirSync(folder, { recursive: true }) : [];
  return all.filter((name) => name.endsWith(".json")).map((name) => join(folder, name));
}

/** A project whose first apply has failed after the change, and whose next can succeed. */
export async function afterFailedApply(command = "apply site.yml", files = {}) {
  const made = site(CHANGE + GATE, handler(), files);
  expect((await made.run(command)).code).toBe(1);
  return made.write({ fixed: "" });
}
