import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

/** A process's number is given out again, so the time that it started is part of its name. */
export interface ProcessId {
  readonly pid: number;
  readonly started: string | undefined;
}

let own: ProcessId | undefined;

export function thisProcess(): ProcessId {
  own ??= { pid: process.pid, started: startOf(process.pid) };
  return own;
}

/** Whether it is another process of this machine, and has not ended. */
export function isRunning({ pid, started }: ProcessId): boolean {
  return Number.isInteger(pid) && pid !== process.pid && started !== undefined && startOf(pid) === started;
}

/** Undefined if it has ended, or if that cannot be told. */
function startOf(pid: number): string | undefined {
  try {
    if (existsSync("/proc/self/stat")) {
      const text = readFileSync(`/proc/${pid}/stat`, "utf8");
      const fields = text.slice(text.lastIndexOf(")") + 2).split(" ");
      const boot = readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
      return fields[0] === "Z" ? undefined : `${boot} ${fields[19]}`;
    }
    const args = ["-o", "state=", "-o", "lstart=", "-p", String(pid)];
    const env = { PATH: process.env.PATH, LC_ALL: "C", TZ: "UTC" };
    const [state, ...time] = execFileSync("ps", args, { encoding: "utf8", env, stdio: "pipe" }).trim().split(/\s+/);
    return state?.startsWith("Z") ? undefined : time.join(" ");
  } catch {
    return undefined;
  }
}
