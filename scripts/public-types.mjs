import { readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";

const IMPORT = /(?:\bfrom\s+|\bimport\()"([^"]+)"/g;

/**
 * The compiler writes a declaration for every file that the code reaches. This keeps only those that the declarations
 * of `entries` reach, and throws if one of them imports a package, which users might not have installed.
 */
export function prunePrivateTypes(folder, entries) {
  const reached = new Set(entries.map((entry) => join(folder, `${entry}.d.ts`)));
  for (const file of reached) {
    const code = readFileSync(file, "utf8").replace(/\/\*\*[\s\S]*?\*\//g, "");
    for (const [, specifier] of code.matchAll(IMPORT)) {
      if (!specifier.startsWith(".")) throw new Error(`${file} is public, and imports ${specifier}.`);
      reached.add(join(dirname(file), specifier.replace(/\.js$/, ".d.ts")));
    }
  }
  const prune = (parent) => {
    for (const entry of readdirSync(parent, { withFileTypes: true })) {
      const path = join(parent, entry.name);
      if (entry.isDirectory()) prune(path);
      else if (!reached.has(path)) rmSync(path);
    }
    if (readdirSync(parent).length === 0) rmSync(parent, { recursive: true });
  };
  prune(folder);
}
