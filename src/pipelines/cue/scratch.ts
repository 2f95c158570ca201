import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { fileFailure } from "../../diagnostics/system-error.js";
import type { Workspace } from "../../host/project.js";
import { type TemporaryFolder, temporaryFolder } from "../../host/temporary-folder.js";

/** The home and the empty working directory of isolated runs. Overlapping runs share them, and the last removes them. */
export class IsolatedHome {
  #folder: TemporaryFolder | undefined;
  #users = 0;

  constructor(private readonly workspace: Workspace) {}

  async use<T>(work: (home: string, cwd: string) => Promise<T>): Promise<T> {
    const folder = this.#folder ?? this.#create();
    this.#folder = folder;
    this.#users++;
    try {
      return await work(folder.path, join(folder.path, "empty"));
    } finally {
      if (--this.#users === 0) {
        this.#folder = undefined;
        folder.remove();
      }
    }
  }

  #create(): TemporaryFolder {
    const folder = temporaryFolder("cue", this.workspace);
    try {
      // cue looks upwards for a module whose files it may import. An empty cue.mod ends that search here.
      for (const name of ["cue.mod", "empty"]) mkdirSync(join(folder.path, name));
      return folder;
    } catch (error) {
      folder.remove();
      throw fileFailure("write", folder.path, error);
    }
  }
}
