import { accessSync, constants, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { ChannelEnded } from "./channel.js";

/** Files on the controller that `ssh` needs: the askpass program and public keys. None holds a secret. */
export class PrivateFiles {
  #folder: string | undefined;
  readonly #paths = new Map<string, string>();

  constructor(private readonly env: NodeJS.ProcessEnv) {}

  /** The path of an executable file with this text. */
  pathOf(text: string): string {
    let path = this.#paths.get(text);
    if (path === undefined) {
      this.#folder ??= this.#makeFolder();
      path = join(this.#folder, `file-${this.#paths.size}`);
      writeFileSync(path, text, { mode: 0o700 });
      this.#paths.set(text, path);
    }
    return path;
  }

  async remove(): Promise<void> {
    const folder = this.#folder;
    this.#folder = undefined;
    this.#paths.clear();
    if (folder !== undefined) await rm(folder, { recursive: true, force: true });
  }

  #makeFolder(): string {
    for (const parent of [this.env.TMPDIR ?? tmpdir(), this.env.XDG_RUNTIME_DIR, this.env.HOME]) {
      if (!parent) continue;
      let folder: string | undefined;
      try {
        folder = mkdtempSync(resolve(parent, ".kombustion-"));
        writeFileSync(join(folder, "probe"), "", { mode: 0o700 });
        // Fails on a file system that is mounted noexec.
        accessSync(join(folder, "probe"), constants.X_OK);
        return folder;
      } catch {
        if (folder !== undefined) rmSync(folder, { recursive: true, force: true });
      }
    }
    throw new ChannelEnded("none of TMPDIR, XDG_RUNTIME_DIR and HOME is a folder from which ssh can run a program");
  }
}
