import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import type { Diagnostic } from "../../diagnostics/diagnostic.js";
import { nearMiss } from "../../diagnostics/suggest.js";
import { FORWARD_SLASHES, Lookalikes } from "../../documents/file-names.js";
import type { Workspace } from "../../host/project.js";
import type { Config, Level } from "./config.js";
import type { Source } from "./sources.js";

type Doubt = [message: string, hint: string];

const RENAME = "Rename the file, or correct the level.";

// Each host of a playbook has its own paths, mostly in the same folders.
const lookalikesOf = new WeakMap<Workspace, Lookalikes>();

/** A file that does not exist is skipped, so a slip in its name would quietly give a lower level's values. */
export function* doubtsAboutFiles(
  sources: readonly Source[],
  config: Config,
  workspace: Workspace,
): Generator<Diagnostic> {
  const { directory } = workspace;
  const lookalikes = lookalikesOf.get(workspace) ?? new Lookalikes(directory);
  lookalikesOf.set(workspace, lookalikes);
  const named = sources.flatMap(({ location }) => location.path ?? []);
  const isNamed = (path: string): boolean => named.some((one) => one === path || one.startsWith(`${path}/`));
  const isFolder = (path: string): boolean =>
    existsSync(resolve(directory, path)) && statSync(resolve(directory, path)).isDirectory();

  function doubtAbout(level: Level, path: string, written: string): Doubt | undefined {
    const finds = `The level ${level.name} finds no file at ${path}.`;
    const isGlob = level.locations?.kind.startsWith("glob") === true;
    const bare = written.replace(/%\{[^}]*\}/g, "");
    if (written.includes("\\")) return [finds, FORWARD_SLASHES];
    if (/[%$][{(:a-z]|\{\{/.test(bare) || (!isGlob && /\{[\w.:]+\}/.test(bare)))
      return [finds, "Write a fact as %{facts.name}."];
    if (!isGlob && /[*?]/.test(bare)) return [finds, "For a pattern, write glob in place of path."];
    if (!isGlob && /\["/.test(path) && !bare.includes("["))
      return [finds, "A fact in it is a list. For one file for each item, use mapped_paths."];
    if (!isGlob && bare === written && isFolder(path)) return [finds, "It is a folder. Write a glob for its files."];
    const meant = lookalikes.of(path) ?? [".yaml", ".yml", ".json"].map((end) => path + end).find(isFile);
    if (meant !== undefined)
      return isNamed(meant) ? undefined : [`${meant} is not read: the level ${level.name} looks for ${path}.`, RENAME];
    const datadir = fixedPart(config.folder, level.datadir);
    if (isAbsolute(written))
      return isFile(join(datadir, path))
        ? [finds, "A path is relative to datadir, so leave out its first /."]
        : undefined;
    const [, suffix] = (isGlob && /\*\.(ya?ml)$/.exec(path)) || [];
    const other = suffix === "yml" ? ".yaml" : ".yml";
    const unread = suffix && entriesOf(resolve(directory, dirname(path))).find((name) => name.endsWith(other));
    if (unread && !isNamed(join(dirname(path), unread)))
      return [`${join(dirname(path), unread)} is not read: the level ${level.name} looks for ${path}.`, RENAME];
    if (!isFolder(datadir)) return [`The datadir ${datadir} does not exist.`, "Correct datadir, or make the folder."];
    if (level.datadir.includes("%{")) return undefined;
    if (written.startsWith(`${level.datadir}/`) && !isFolder(join(datadir, level.datadir)))
      return [finds, `A path is relative to datadir, so leave out ${level.datadir}/.`];
    const near = nearPath(datadir, written);
    return near === undefined ? undefined : [`${near} is not read: the level ${level.name} looks for ${path}.`, RENAME];
  }

  function isFile(path: string): boolean {
    return existsSync(resolve(directory, path)) && !isFolder(path);
  }

  /** A file or folder that no level reads, and that the first missing part of `written` nearly names. */
  function nearPath(datadir: string, written: string): string | undefined {
    let folder = datadir;
    for (const part of fixedParts(written)) {
      if (!existsSync(resolve(directory, folder, part))) {
        const unread = entriesOf(resolve(directory, folder)).filter((name) => !isNamed(join(folder, name)));
        const stems = new Map(unread.map((name) => [stemOf(name), name]));
        const meant = stems.get(nearMiss(stemOf(part), stems.keys()) ?? "");
        return meant && join(folder, meant);
      }
      folder = join(folder, part);
    }
    return undefined;
  }

  for (const { level, location } of sources) {
    const { path, exists, written = "" } = location;
    const [message, hint] = (!exists && path !== undefined && doubtAbout(level, path, written)) || [];
    if (message === undefined) continue;
    // Many levels share one datadir.
    const place = message.startsWith("The datadir") ? { file: config.file } : level.place;
    yield { severity: "warning", code: "hiera", message, hint, ...place };
  }
}

const stemOf = (name: string): string => name.replace(/\.(ya?ml|json)$/, "");

/** The parts of a path before the first that has a fact or a wildcard. */
function fixedParts(path: string): string[] {
  const parts = path.split("/");
  const open = parts.findIndex((part) => /[*?{[]/.test(part));
  return open === -1 ? parts : parts.slice(0, open);
}

function fixedPart(base: string, path: string): string {
  return join(isAbsolute(path) ? "/" : base, ...fixedParts(path));
}

function entriesOf(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}
