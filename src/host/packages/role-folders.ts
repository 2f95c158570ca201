import { existsSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { failure } from "../../diagnostics/diagnostic.js";
import { fileFailure } from "../../diagnostics/system-error.js";
import { MEGABYTE } from "../../documents/limits.js";
import { PACKAGE_LIMITS } from "./limits.js";
import { type PackageFile, type PackageFiles, ROLE_NAME } from "./role-files.js";

// What editors, file managers, merges, version control and interpreters leave behind.
const LITTER = [
  /^(\.DS_Store|Thumbs\.db|desktop\.ini|\.git|\.hg|\.svn|\.idea|\.vscode|__pycache__)$/i,
  /^(\._|\.#)|^#.*#$|^\..*\.sw[a-p]$|(~|\.(bak|orig|rej)|:Zone\.Identifier)$/,
];

/** The folders under `roles/` that have a `role.yml`. A plugin may use that folder for something else. */
export function roleFolders(root: string): string[] {
  if (!existsSync(join(root, "roles", "."))) return [];
  const names = lstatSync(join(root, "roles")).isFile() ? [] : readdirSync(join(root, "roles"));
  return names.filter((name) => !isLitter(name) && existsSync(join(root, "roles", name, "role.yml"))).sort();
}

const isLitter = (name: string): boolean => LITTER.some((pattern) => pattern.test(name));

/** The files of a plugin folder's roles, in order. A role runs from the same files before and after it is packed. */
export function readRoleFolders(root: string, shownRoot: string, onLeftOut?: (path: string) => void): PackageFiles {
  const files = new Map<string, PackageFile>();
  let size = 0;
  const refuse = (path: string, fault: string, hint: string): Error =>
    failure("bad-package", `${shownRoot}${path} ${fault}.`, { hint });
  function onDisk<T>(path: string, work: (real: string) => T): T {
    try {
      return work(join(root, path));
    } catch (error) {
      throw fileFailure("read", shownRoot + path, error);
    }
  }

  function visit(path: string, only?: readonly string[]): void {
    const stats = onDisk(path, (real) => lstatSync(real));
    if (path.includes("\\")) throw refuse(path, "has a backslash in its name", "Rename it.");
    if (stats.isDirectory()) {
      const names = only ?? onDisk(path, (real) => readdirSync(real)).sort();
      if (names.every(isLitter)) onLeftOut?.(`${path}/`);
      for (const name of names) {
        if (isLitter(name)) onLeftOut?.(`${path}/${name}`);
        else visit(`${path}/${name}`);
      }
      return;
    }
    if (!stats.isFile())
      throw refuse(path, "is a link or a special file, which a package cannot hold", "Put a copy in its place.");
    size += stats.size;
    if (size > PACKAGE_LIMITS.unpackedBytes || files.size >= PACKAGE_LIMITS.entries) {
      const limit = `${PACKAGE_LIMITS.unpackedBytes / MEGABYTE} MB and ${PACKAGE_LIMITS.entries.toLocaleString("en")} files`;
      throw failure("package-too-large", `${shownRoot}roles is past the limit of ${limit} for a package.`, {
        hint: "Have the role download large files.",
      });
    }
    files.set(path, { bytes: onDisk(path, (real) => readFileSync(real)), mode: stats.mode & 0o777 });
  }

  const names = roleFolders(root);
  const unusable = names.find((name) => !ROLE_NAME.test(name));
  if (unusable !== undefined)
    throw refuse(`roles/${unusable}`, "cannot be the name of a role", "Use letters, digits, _ and -.");
  if (names.length > 0) visit("roles", names);
  return files;
}
