import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { failure } from "../../diagnostics/diagnostic.js";
import { fileFailure } from "../../diagnostics/system-error.js";
import { roleFolders } from "./role-folders.js";

const ENTRIES = ["src/index.ts", "src/index.js"];

export interface LocalSource {
  /** The plugin's folder, as an absolute path. */
  readonly root: string;
  /** The same folder as the user would write it, ending in a slash unless it is empty. */
  readonly shownRoot: string;
  /** Relative to `root`. Undefined for a folder that has roles and no code. */
  readonly entry: string | undefined;
  readonly isFolder: boolean;
}

/** Finds the entry file of a plugin given as a folder or as one file. */
export function findLocalSource(directory: string, path: string): LocalSource {
  const shown = (folder: string): string => `${join(folder, "x").slice(0, -1)}`.replaceAll("\\", "/");
  let real: string;
  try {
    real = realpathSync(resolve(directory, path));
  } catch (error) {
    throw fileFailure("read", path, error);
  }
  if (!statSync(real).isDirectory())
    return { root: dirname(real), shownRoot: shown(dirname(path)), entry: basename(real), isFolder: false };
  const entry = ENTRIES.find((candidate) => existsSync(join(real, candidate)));
  if (entry !== undefined || roleFolders(real).length > 0)
    return { root: real, shownRoot: shown(path), entry, isFolder: true };
  throw failure("no-plugin-source", `${path} is not a plugin folder: it has no ${ENTRIES.join(" or ")}.`, {
    hint: "Put the plugin's source there, or name its file. A plugin with no code needs a roles/NAME/role.yml.",
  });
}
