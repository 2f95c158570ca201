import { mkdtempSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { fileFailure } from "../diagnostics/system-error.js";
import type { Workspace } from "./project.js";

export interface TemporaryFolder {
  readonly path: string;
  remove(): void;
}

const folders = new Set<string>();

function remove(path: string): void {
  rmSync(path, { recursive: true, force: true });
  folders.delete(path);
  if (folders.size === 0) process.off("exit", removeAll);
}

function removeAll(): void {
  for (const path of folders) remove(path);
}

/** What `os.tmpdir` would give in a process with this working directory and these variables. */
export function temporaryRoot({ directory, variables }: Pick<Workspace, "directory" | "variables">): string {
  const { TMPDIR, TMP, TEMP, SystemRoot = "C:\\Windows" } = variables;
  const root = process.platform === "win32" ? TEMP || TMP || `${SystemRoot}\\temp` : TMPDIR || TMP || TEMP || "/tmp";
  return resolve(directory, root);
}

/**
 * Makes a private folder, in the workspace's `temporaryRoot` or in the folder at a given path. The caller removes it.
 * If the process exits before that, as it does after a signal, the folder is removed then.
 */
export function temporaryFolder(
  purpose: string,
  where: Pick<Workspace, "directory" | "variables"> | string,
): TemporaryFolder {
  const parent = typeof where === "object" ? temporaryRoot(where) : where;
  let path: string;
  try {
    path = mkdtempSync(resolve(parent, `kombustion-${purpose}-`));
  } catch (error) {
    throw fileFailure("write", parent, error);
  }
  if (folders.size === 0) process.on("exit", removeAll);
  folders.add(path);
  return { path, remove: () => remove(path) };
}
