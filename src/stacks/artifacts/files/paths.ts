import { dirname, isAbsolute, relative, sep } from "node:path";

/** The relative path from `folder` to `path`, with forward slashes on every system. */
export function nameWithin(folder: string, path: string): string {
  return relative(folder, path).replaceAll(sep, "/");
}

/** Whether `path` is `folder` or lies inside it. */
export function contains(folder: string, path: string): boolean {
  const name = nameWithin(folder, path);
  return name !== ".." && !name.startsWith("../") && !isAbsolute(name);
}

/** The deepest folder that holds both. On Windows there may be none, and the result is then the drive of `path`. */
export function commonFolder(path: string, other: string): string {
  return contains(path, other) || dirname(path) === path ? path : commonFolder(dirname(path), other);
}
