import { once } from "node:events";
import { join, resolve } from "node:path";
import spawn from "cross-spawn";
import { failure } from "../diagnostics/diagnostic.js";
import { errorMessage } from "../diagnostics/system-error.js";
import { writeFiles } from "../documents/write-file.js";
import type { Workspace } from "../host/project.js";
import { temporaryFolder } from "../host/temporary-folder.js";
import type { PackedPlugin } from "./pack.js";

/** Hands an archive to `npm publish`, on this terminal, so that login and one-time passwords are npm's. */
export async function publishArchive(
  { fileName, archive }: PackedPlugin,
  folder: string,
  npmFlags: readonly string[],
  workspace: Workspace,
): Promise<void> {
  const { path: scratch, remove } = temporaryFolder("publish", workspace);
  try {
    writeFiles(scratch, [[fileName, archive]]);
    // In the plugin's folder, so that its .npmrc counts.
    const cwd = resolve(workspace.directory, folder);
    const npm = spawn("npm", ["publish", join(scratch, fileName), ...npmFlags], {
      cwd,
      env: workspace.variables,
      stdio: "inherit",
    });
    const [code] = await once(npm, "exit").catch((error: unknown) => {
      throw failure("publish", `npm cannot be started: ${errorMessage(error)}.`, { hint: "Put npm on your PATH." });
    });
    if (code !== 0) throw failure("publish", "npm publish failed.", { hint: "Its own message, above, says why." });
  } finally {
    remove();
  }
}
