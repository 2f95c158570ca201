import type { Attributes } from "../../connections/host.js";
import { type ByteText, bytesOf } from "../byte-text.js";
import { CallError } from "../contract.js";
import { addEntry, type Entry, parentsOf, partsOf, pathOf, requireFolders } from "./entries.js";

export interface Selection {
  readonly include?: readonly string[] | undefined;
  readonly exclude?: readonly string[] | undefined;
  readonly strip_components: number;
  readonly same_owner: boolean;
  readonly same_permissions: boolean;
  readonly attributes: Attributes;
}

/** An entry as it is to be in `dest`. An owner or a group that is undefined is not compared. */
export interface Wanted extends Entry {
  /** A folder that keeps its mode if it exists, such as one that has no entry of its own. */
  readonly isImplied?: boolean;
}

/** As for tar and unzip, a wildcard also matches a slash, and a folder stands for all that is in it. */
function matcher(pattern: string, start: string): RegExp {
  const source = pathOf(pattern).replace(/\[!?[^\]\\]+\]|\*+|\\?[^\w/]/gu, (found) => {
    if (found.startsWith("*") || found === "?") return found === "?" ? "." : ".*";
    if (/^\[.+\]$/s.test(found)) return found.replace("[!", "[^");
    return `\\u{${[...found].at(-1)?.codePointAt(0)?.toString(16)}}`;
  });
  try {
    return new RegExp(`${start}${source}(/|$)`, "su");
  } catch {
    throw new CallError("a pattern has a range that is not valid", { detail: pattern });
  }
}

/** Tests names against patterns, and keeps track of the patterns that have matched none. */
function patterns(list: readonly string[], start: string) {
  const unused = new Set(list);
  const tests = list.map((pattern) => ({ pattern, test: matcher(pattern, start) }));
  function match(names: readonly ByteText[]): boolean {
    const hits = tests.filter(({ test }) => names.some((name) => test.test(bytesOf(name).toString())));
    for (const { pattern } of hits) unused.delete(pattern);
    return hits.length > 0;
  }
  return { unused, match };
}

/** As with `!directory`, one mode for a whole tree never opens what is private. */
function modeFor({ type, mode }: Entry, { attributes, same_permissions }: Selection): number {
  if (attributes.mode === undefined) return same_permissions ? mode : mode & 0o1775;
  const given = attributes.mode | (type === "directory" ? (attributes.mode & 0o444) >> 2 : 0);
  return given & 0o044 & ~mode ? given & mode : given;
}

/** What `dest` is to hold, by path, with each folder before what is in it. */
export function select(
  tree: ReadonlyMap<ByteText, Entry>,
  selection: Selection,
): { wanted: Map<ByteText, Wanted>; notes: string[] } {
  const { include, exclude = [], attributes, same_owner } = selection;
  const [included, excluded] = [patterns(include ?? [], "^"), patterns(exclude, "(^|/)")];
  const asWanted = (entry: Entry): Wanted => ({
    ...entry,
    mode: modeFor(entry, selection),
    owner: attributes.owner ?? (same_owner ? entry.owner : undefined),
    group: attributes.group ?? (same_owner ? entry.group : undefined),
  });
  const chosen = new Map<ByteText, Wanted>();
  for (const [source, entry] of tree) {
    const path = pathOf(partsOf(entry.name).slice(selection.strip_components).join("/"));
    const [isIncluded, isExcluded] = [included.match([source, path]), excluded.match([source])];
    if (path !== "" && (isIncluded || include === undefined) && !isExcluded) addEntry(chosen, path, asWanted(entry));
  }
  if (included.unused.size > 0)
    throw new CallError("a pattern of `include` matches nothing in the archive", { detail: [...included.unused][0] });
  if (chosen.size === 0) {
    throw new CallError(tree.size === 0 ? "the archive is empty" : "nothing of the archive is left to unpack", {
      hint: "Check the archive, `strip_components` and `exclude`.",
    });
  }
  requireFolders(chosen);
  const implied = { ...asWanted({ name: "", type: "directory", mode: 0o755, content: "" }), isImplied: true };
  for (const path of [...chosen.keys()])
    for (const parent of parentsOf(path)) if (!chosen.has(parent)) chosen.set(parent, implied);
  return {
    wanted: new Map([...chosen].sort(([left], [right]) => (left < right ? -1 : 1))),
    notes: excluded.unused.size > 0 ? ["Warning: a pattern of `exclude` matches nothing in the archive."] : [],
  };
}
