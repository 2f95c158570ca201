import { basename } from "node:path";
import type { PluginRequest } from "./manifest/read.js";
import { isArchivePath } from "./sources/names.js";

/** A plugin named on the command line, by a path relative to `directory`. It is outside the lock, and has no grants. */
export function pluginAtPath(directory: string, path: string): PluginRequest {
  return {
    label: path === "." ? basename(directory) : path,
    name: path,
    kind: isArchivePath(path) ? "file" : "local",
    grants: [],
    place: {},
  };
}
