import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import type { Workspace } from "../../host/project.js";

/** A pid is reused, so a process is identified by its start time too. */
export interface ProcessId {
  readonly pid: number;
  readonly started: string | undefined;
}

export function thisProcess(workspace: Workspace): ProcessId {
  return { pid: process.pid, started: startOf(process.pid, workspace) };
}

/** Whether the process is on this machine and has not ended. */
export function isRunning({ pid, started }: ProcessId, workspace: Workspace): boolean {
  return Number.isInteger(pid) && started !== undefined && startOf(pid, workspace) === started;
}

/** The process's start time. Undefined if the process has ended, or if that cannot be told. */
function startOf(pid: number, { directory, variables }: Workspace): string | undefined {
  try {
    if (existsSync("/proc/self/stat")) {
      const text = readFileSync(`/proc/${pid}/stat`, "utf8");
      const fields = text.slice(text.lastIndexOf(")") + 2).split(" ");
      const boot = readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
      return fields[0] === "Z" ? undefined : `${boot} ${fields[19]}`;
    }
    const args = ["-o", "state=", "-o", "lstart=", "-p", String(pid)];
    const env = { PATH: variables.PATH, LC_ALL: "C", TZ: "UTC" };
    const printed = execFileSync("ps", args, { encoding: "utf8", cwd: directory, env, stdio: "pipe" });
    const [state, ...time] = printed.trim().split(/\s+/);
    return state?.startsWith("Z") ? undefined : time.join(" ");
  } catch {
    return undefined;
  }
}
