import { createHash } from "node:crypto";
import { dirname, join, normalize, resolve } from "node:path";
import { KombustionError } from "../../diagnostics/diagnostic.js";
import type { SourceFiles } from "../tasks/source-files.js";
import { pathIn } from "./files.js";
import { isComputed } from "./keys.js";
import type { Play, Task } from "./model.js";

const LITTER = ["**/.git/**", "**/.DS_Store", "**/*~", "**/.*.sw?", "**/.#*", "**/#*#"];

/**
 * A digest of the files that each source with a computed name could come to, which `playbookDigest` leaves out.
 * Undefined if there is no such source.
 */
export async function computedSourcesDigest(
  plays: readonly Play[],
  sources: SourceFiles,
  directory: string,
): Promise<string | undefined> {
  const searches = plays.flatMap((play) => play.steps.flatMap(({ task }) => searchesOf(task, play)));
  if (searches.length === 0) return undefined;
  const hash = createHash("sha256");
  for (const { folder, pattern } of new Map(searches.map((one) => [JSON.stringify(one), one])).values()) {
    for (const name of await matching(pattern, resolve(directory, folder))) {
      const content = await Promise.resolve()
        .then(() => sources.content(pathIn(folder, name)))
        .catch((error) => {
          // No task could send it either.
          if (!(error instanceof KombustionError)) throw error;
        });
      hash.update(JSON.stringify([name, content?.sha256]));
    }
  }
  return hash.digest("hex");
}

/** In a pattern, a NUL stands for any text. */
function searchesOf({ module, keys, base }: Task, play: Play): { folder: string; pattern: string }[] {
  if (!("builtIn" in module) || module.builtIn.source === undefined) return [];
  const { source, remoteSource = "" } = module.builtIn;
  const name = keys.get(source.key);
  if (!isComputed(name) || /^true$/i.test(String(keys.get(remoteSource)))) return [];
  // All from the first tag to the last is one gap, since a block may leave out or repeat the text inside it.
  const tags = /\{\{~?\s*[#^]/.test(String(name)) ? /\{\{.*\}\}/gs : /(\{\{.*?\}\}+)+/gs;
  const pattern = typeof name === "string" ? normalize(name.replace(tags, "\0")) : "\0";
  if (source.folder === "modules") return base.plugin ? [] : base.moduleFolders.map((folder) => ({ folder, pattern }));
  // A package has a digest of its own, but a shared role can be handed a file beside the playbook.
  return [{ folder: join(base.plugin ? dirname(play.playbook) : base.folder, source.folder), pattern }];
}

/** The files that fit the pattern, or are in a folder that does. */
async function matching(pattern: string, cwd: string): Promise<string[]> {
  const { glob, escapePath } = await import("tinyglobby");
  const options = { cwd, dot: true, ignore: LITTER, expandDirectories: false };
  const parts = pattern.replace(/\/$/, "").split("\0");
  // Outside the folder a gap takes no slash and is not by itself the folder to send, or the search could cover the whole disk.
  if (/^(\.\.)?\//.test(pattern)) {
    const fitting = parts.map(escapePath).join("*");
    const inFolders = /\/\0\/?$/.test(pattern) ? [] : [`${fitting}/**`];
    return (await glob([fitting, ...inFolders], { ...options, absolute: pattern.startsWith("/") })).sort();
  }
  const fits = new RegExp(`^(\\./)?${parts.map((part) => part.replace(/\W/g, "\\$&")).join(".*")}(/|$)`, "s");
  // A value at the start may be empty or a dot, as in {{ folder }}/name.
  return (await glob("**", options)).filter((name) => fits.test(`./${name}`)).sort();
}
