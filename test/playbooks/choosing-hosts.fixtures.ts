import { chmodSync } from "node:fs";
import { task } from "../support/alternate-root.js";
import { play } from "../support/playbooks.js";
import { project } from "../support/project.js";

export const TOUCH = task("shell", { cmd: "touch ran" });

/** Files that start with `#!` are made executable. */
export function site(files = {}, more = "", tasks = TOUCH) {
  const made = project({ "site.yml": play(tasks, more), ...files });
  for (const [file, text] of Object.entries(files))
    if (String(text).startsWith("#!")) chmodSync(made.path(file), 0o755);
  return made;
}
