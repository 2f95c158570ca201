import { createHash } from "node:crypto";
import { posix } from "node:path";
import { failure } from "../../diagnostics/diagnostic.js";

export interface PackageFile {
  readonly bytes: Buffer;
  /** The permission bits. */
  readonly mode: number;
}

/** By their paths inside the package. */
export type PackageFiles = ReadonlyMap<string, PackageFile>;

export const ROLE_NAME = /^[A-Za-z0-9_][\w-]*$/;

/**
 * The files of a package's roles, in memory. Every path that a shared role names is read through this, and nothing here
 * touches the disk, so no path can lead to another file of the controller.
 *
 * Methods take a file as errors show it, such as `@acme/web@1.2.0/roles/nginx/role.yml`.
 */
export class RoleFiles {
  readonly #folder: string;
  #files: PackageFiles | undefined;
  #digest: string | undefined;

  /** `read` is called when a role is first needed. */
  constructor(
    sourceRoot: string,
    private readonly read: () => PackageFiles,
  ) {
    this.#folder = posix.join(sourceRoot, "roles");
  }

  get files(): PackageFiles {
    this.#files ??= this.read();
    return this.#files;
  }

  get names(): string[] {
    const isRole = (name: string): boolean => ROLE_NAME.test(name) && this.files.has(`roles/${name}/role.yml`);
    return this.list(this.#folder).filter(isRole);
  }

  /** Changes with any name, executable bit or byte. */
  get digest(): string {
    if (this.#digest !== undefined) return this.#digest;
    const hash = createHash("sha256");
    for (const [path, { bytes, mode }] of this.files)
      hash.update(`${path}\0${mode & 0o100}\0${bytes.length}\0`).update(bytes);
    this.#digest = hash.digest("hex");
    return this.#digest;
  }

  folderOf(role: string): string {
    return `${this.#folder}/${role}`;
  }

  /** Undefined for a folder, too. */
  find(file: string): PackageFile | undefined {
    return this.files.get(this.#inside(file));
  }

  bytes(file: string): Buffer {
    const found = this.find(file);
    if (found !== undefined) return found.bytes;
    throw failure("cannot-read", `Cannot read ${file}: the package has no such file.`);
  }

  /** The paths of the files at any depth below a folder, relative to it. */
  below(folder: string): string[] {
    const start = `${this.#inside(folder)}/`;
    return [...this.files.keys()].filter((path) => path.startsWith(start)).map((path) => path.slice(start.length));
  }

  /** The names in a folder, sorted. A package has no empty folder. */
  list(folder: string): string[] {
    return [...new Set(this.below(folder).map((path) => path.split("/")[0] as string))].sort();
  }

  has(path: string): boolean {
    return this.find(path) !== undefined || this.below(path).length > 0;
  }

  #inside(shown: string): string {
    const path = posix.normalize(shown).replace(/\/$/, "");
    if (`${path}/`.startsWith(`${this.#folder}/`)) return `roles${path.slice(this.#folder.length)}`;
    throw failure("outside-package", `${shown} is outside the roles of the package, in ${this.#folder}.`, {
      hint: "A shared role reads only its package, and a src in the project that its entry's vars name.",
    });
  }
}
