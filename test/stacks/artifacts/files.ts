import { mkdirSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";

/** Files whose content is their name. */
export const each = (names, folder = "code/") =>
  Object.fromEntries(names.split(" ").map((name) => [folder + name, name]));

export function link(made, links) {
  for (const [name, target] of Object.entries(links)) {
    mkdirSync(dirname(made.path(name)), { recursive: true });
    symlinkSync(target, made.path(name));
  }
}
