import { readdirSync } from "node:fs";
import { resolve } from "node:path";

/** The same for names that differ in case, in how accents are stored, in `.yml` for `.yaml`, or in Notepad's `.txt`. */
export const looseName = (name: string): string =>
  name
    .normalize()
    .toLowerCase()
    .replace(/\.txt$/, "")
    .replace(/\.yml$/, ".yaml");

interface Listing {
  readonly names: ReadonlySet<string>;
  readonly byLooseName: ReadonlyMap<string, string>;
}

/** Finds the file that a missing one was meant to be. Each folder is listed once. */
export class Lookalikes {
  readonly #listings = new Map<string, Listing>();

  constructor(private readonly directory: string) {}

  /** A path that exists, and differs from `file` only by loose names and by `/` for `\`. */
  of(file: string): string | undefined {
    const parts: string[] = [];
    for (const part of file.split(/[\\/]/)) {
      const found = /^\.{0,2}$/.test(part) ? part : this.#entry([...parts, ""].join("/"), part);
      if (found === undefined) return undefined;
      parts.push(found);
    }
    const path = parts.join("/");
    return path === file ? undefined : path;
  }

  #entry(folder: string, name: string): string | undefined {
    const listing = this.#listings.get(folder) ?? list(resolve(this.directory, folder));
    this.#listings.set(folder, listing);
    return listing.names.has(name) ? name : listing.byLooseName.get(looseName(name));
  }
}

function list(folder: string): Listing {
  let names: string[] = [];
  try {
    names = readdirSync(folder);
  } catch {
    // What cannot be listed has nothing to suggest.
  }
  return { names: new Set(names), byLooseName: new Map(names.map((name) => [looseName(name), name])) };
}

export const FORWARD_SLASHES = "Write paths with /, not \\.";
