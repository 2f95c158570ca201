import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileFailure } from "../diagnostics/system-error.js";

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
export function temporaryFolder(purpose: string): { path: string; remove(): void } {
  let path: string;
  try {
    path = mkdtempSync(join(tmpdir(), `kombustion-${purpose}-`));
  } catch (error) {
    throw fileFailure("write", tmpdir(), error);
  }
  if (folders.size === 0) process.on("exit", removeAll);
  folders.add(path);
  return { path, remove: () => remove(path) };
}
