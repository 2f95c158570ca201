import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { fileFailure } from "../diagnostics/system-error.js";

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

/** A private folder, which goes when the process exits at the latest. */
export function temporaryFolder(purpose: string, parent = tmpdir()): TemporaryFolder {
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
