import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileFailure } from "../../diagnostics/system-error.js";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** A private folder that is removed however `work` ends, short of SIGKILL. */
export async function withScratchFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  let folder: string | undefined;
  function remove(): void {
    if (folder !== undefined) rmSync(folder, { recursive: true, force: true });
  }
  function interrupt(signal: NodeJS.Signals): void {
    remove();
    process.kill(process.pid, signal);
  }
  // They stay: a signal that came while git was running is delivered later, and would be lost with its listener.
  for (const signal of SIGNALS) process.once(signal, interrupt);
  process.once("exit", remove);
  try {
    folder = mkdtempSync(join(tmpdir(), "kombustion-diff-"));
  } catch (error) {
    throw fileFailure("write", tmpdir(), error);
  }
  return work(folder).finally(remove);
}
