import type { Diagnostic } from "../../diagnostics/diagnostic.js";
import { FORWARD_SLASHES, Lookalikes } from "../../documents/file-names.js";
import type { Workspace } from "../../host/project.js";
import type { Source } from "./sources.js";

// Each host of a playbook has its own paths, mostly in the same folders.
const lookalikesOf = new WeakMap<Workspace, Lookalikes>();

/** A file that does not exist is skipped, so a slip in its name would quietly give a lower level's values. */
export function* doubtsAboutFiles(sources: readonly Source[], workspace: Workspace): Generator<Diagnostic> {
  const lookalikes = lookalikesOf.get(workspace) ?? new Lookalikes(workspace.directory);
  lookalikesOf.set(workspace, lookalikes);
  const named = new Set(sources.map(({ location }) => location.path));
  for (const { level, location } of sources) {
    const { path, exists, written } = location;
    if (exists || path === undefined) continue;
    const warning = { severity: "warning", code: "hiera", ...level.place } as const;
    if (written?.includes("\\")) {
      yield { ...warning, message: `The level ${level.name} finds no file at ${path}.`, hint: FORWARD_SLASHES };
      continue;
    }
    const meant = lookalikes.of(path);
    if (meant === undefined || named.has(meant)) continue;
    const message = `${meant} is not read: the level ${level.name} looks for ${path}.`;
    yield { ...warning, message, hint: "Rename the file, or correct the level." };
  }
}
