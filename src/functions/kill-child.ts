import type { ChildProcess } from "node:child_process";

/** Ends a child at once. Its pipes are closed too, since a program that it started may hold them open. */
export function killChild(child: ChildProcess): void {
  child.stdout?.destroy();
  child.stderr?.destroy();
  child.kill("SIGKILL");
}
