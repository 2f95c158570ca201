import { accessSync, constants, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { type TemporaryFolder, temporaryFolder } from "../../host/temporary-folder.js";
import { ChannelEnded } from "./channel.js";

/** Files on the controller that `ssh` needs: the askpass program and public keys. None holds a secret. */
export class SshFiles {
  #folder: TemporaryFolder | undefined;
  readonly #paths = new Map<string, string>();

  constructor(
    private readonly env: NodeJS.ProcessEnv,
    private readonly directory: string,
  ) {}

  /** The path of an executable file with this text. */
  pathOf(text: string): string {
    let path = this.#paths.get(text);
    if (path === undefined) {
      this.#folder ??= this.#makeFolder();
      path = join(this.#folder.path, `file-${this.#paths.size}`);
      writeFileSync(path, text, { mode: 0o700 });
      this.#paths.set(text, path);
    }
    return path;
  }

  remove(): void {
    this.#folder?.remove();
    this.#folder = undefined;
    this.#paths.clear();
  }

  #makeFolder(): TemporaryFolder {
    const { TMPDIR, TMP, TEMP, XDG_RUNTIME_DIR, HOME } = this.env;
    for (const parent of [TMPDIR ?? (TMP || TEMP || "/tmp"), XDG_RUNTIME_DIR, HOME]) {
      if (!parent) continue;
      let folder: TemporaryFolder | undefined;
      try {
        folder = temporaryFolder("ssh", resolve(this.directory, parent));
        writeFileSync(join(folder.path, "probe"), "", { mode: 0o700 });
        // Fails on a file system that is mounted noexec.
        accessSync(join(folder.path, "probe"), constants.X_OK);
        return folder;
      } catch {
        folder?.remove();
      }
    }
    throw new ChannelEnded("none of TMPDIR, XDG_RUNTIME_DIR and HOME is a folder from which ssh can run a program");
  }
}
