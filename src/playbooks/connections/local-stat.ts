import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { lstat } from "node:fs/promises";
import type { FileInfo } from "./host.js";

// A larger file is left to the shell, which can be stopped in the middle of it.
const MAX_HASHED_BYTES = 1024 * 1024;
// A relative path is the shell's to resolve, and these folders look different to each process.
const SAME_FOR_ALL = /^\/(?!\/*(proc|dev)\b)/;

/** On the controller, looks at a plain file or directory without starting the two programs that the shell would. */
export class LocalStat {
  /** By `uid:gid`, as the shell last named them: Node.js cannot look up an account. */
  readonly #names = new Map<string, Pick<FileInfo, "owner" | "group">>();

  /** For when something has run that may have changed the accounts. */
  forget(): void {
    this.#names.clear();
  }

  /** `viaShell` answers whatever is out of the ordinary, and words every failure. */
  async stat(
    path: string,
    sizeToHash: number | undefined,
    viaShell: () => Promise<FileInfo | null>,
  ): Promise<FileInfo | null> {
    const own = SAME_FOR_ALL.test(path) ? await this.#inspect(path, sizeToHash).catch(() => undefined) : undefined;
    const found = own ?? (await viaShell());
    if (found !== null) this.#names.set(`${found.uid}:${found.gid}`, { owner: found.owner, group: found.group });
    return found;
  }

  async #inspect(path: string, sizeToHash: number | undefined): Promise<FileInfo | undefined> {
    const status = await lstat(path);
    const { uid, gid, size, mode } = status;
    const names = this.#names.get(`${uid}:${gid}`);
    if (names === undefined || !(status.isFile() || status.isDirectory())) return undefined;
    const found = {
      type: status.isFile() ? "file" : "directory",
      mode: mode & 0o7777,
      size,
      uid,
      gid,
      ...names,
    } as const;
    if (found.type !== "file" || size !== sizeToHash) return found;
    if (size > MAX_HASHED_BYTES) return undefined;
    return {
      ...found,
      sha256: createHash("sha256").update(readFileSync(path)).digest("hex"),
    };
  }
}
