import { statSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { failure } from "../../diagnostics/diagnostic.js";
import { isMapping, type Mapping, type Value } from "../../documents/value.js";
import type { Frame } from "../frame.js";
import type { HieraConfig, HierarchyLevel } from "./config.js";
import type { Facts } from "./facts.js";
import { type InterpolationSource, interpolate } from "./interpolate.js";
import type { DataLocation } from "./search.js";

export interface ResolvedLevel extends HierarchyLevel {
  readonly found: readonly DataLocation[];
  /** A fact that the level needs from a host that cannot be asked yet. */
  readonly awaitedFact: string | undefined;
}

/** A level with its facts filled in and its globs matched. */
export async function resolveLevel(
  level: HierarchyLevel,
  { folder }: HieraConfig,
  facts: Facts,
  frame: Frame,
): Promise<ResolvedLevel> {
  const { workspace } = frame.runtime.context;
  const unknown = new Set<string>();
  const source = (variables?: Mapping): InterpolationSource => ({
    async fact(name) {
      const value = await facts.find(name, frame, variables);
      if (value === undefined) unknown.add(name);
      return value;
    },
  });
  const fill = async (text: string, variables?: Mapping): Promise<string> =>
    (await interpolate(text, source(variables))) as string;
  const under = async (base: string, written: string, variables?: Mapping): Promise<string> => {
    const filled = await fill(written, variables);
    // A host reports its own facts, and must not be able to choose any file on this machine.
    if (climbs(filled) > climbs(written))
      throw failure("hiera", `A fact leads ${written} out of its folder.`, {
        hint: "A fact in a path cannot have .. in it.",
      });
    return isAbsolute(written) ? filled : join(base, filled);
  };
  const file = (path: string, written: string): DataLocation => ({
    path,
    written,
    exists: isFile(resolve(workspace.directory, path)),
  });

  const datadir = await under(folder, level.datadir);
  const { kind, written = [] } = level.locations ?? {};
  const found: DataLocation[] = kind === undefined ? [{ exists: true }] : [];
  if (kind === "mapped_paths") {
    const [fact = "", variable = "", template = ""] = written;
    for (const item of itemsOf(await source().fact(fact)))
      found.push(file(await under(datadir, template, new Map([[variable, item]])), template));
  }
  for (const one of kind === "mapped_paths" ? [] : written) {
    if (kind === "uri" || kind === "uris") found.push({ uri: await fill(one), written: one, exists: true });
    else if (kind === "path" || kind === "paths") found.push(file(await under(datadir, one), one));
    else {
      const { matchGlob } = await import("./glob.js");
      const pattern = await under(".", one);
      const matches = matchGlob(pattern, resolve(workspace.directory, datadir));
      for (const match of matches)
        found.push({ path: isAbsolute(match) ? match : join(datadir, match), written: one, exists: true });
      if (matches.length === 0) found.push({ path: join(datadir, pattern), written: one, exists: false });
    }
  }
  const awaitedFact = [...unknown].find((name) => facts.isUnavailable(name));
  for (const name of awaitedFact === undefined ? unknown : []) {
    const message = `The fact ${name} is unknown, so the level ${level.name} has nothing in its place.`;
    frame.journal.report({
      severity: "warning",
      code: "unknown-fact",
      message,
      hint: facts.hintFor(name),
      ...level.place,
    });
  }
  return { ...level, found, awaitedFact, options: (await interpolate(level.options, source())) as Mapping };
}

const climbs = (path: string): number => path.split(/[\\/]/).filter((part) => part === "..").length;

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch (error) {
    // A file in a folder that cannot be searched may hold the value, so it counts as existing and fails when it is
    // read.
    return (error as NodeJS.ErrnoException).code === "EACCES";
  }
}

function itemsOf(value: Value | undefined): Value[] {
  if (value === undefined || value === null || value === "") return [];
  return Array.isArray(value) ? value : isMapping(value) ? [...value] : [value];
}
