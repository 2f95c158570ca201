import { type ChildProcess, type ExecFileException, execFile, spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import type { Clock } from "../../host/clock.js";

export interface LocalProgramOptions {
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  readonly clock: Clock;
  readonly timeoutSeconds: number;
  /** The limit on each of the two output streams. */
  readonly maxBytes: number;
  readonly signal?: AbortSignal | undefined;
}

interface LocalProgramResult {
  /** Null if the program exited with 0. */
  readonly error: ExecFileException | null;
  /** Whether the program was killed for passing the limit on time or on output. */
  readonly isOverLimit: boolean;
  readonly out: string;
  readonly err: string;
}

/**
 * Runs a program on the controller, with no input, and resolves once it has exited. The time limit and `signal` kill the
 * program and its descendants. After an abort the promise rejects with the signal's reason.
 */
export async function runLocalProgram(
  program: string,
  args: readonly string[],
  options: LocalProgramOptions,
): Promise<LocalProgramResult> {
  const { cwd, env, clock, timeoutSeconds, maxBytes, signal } = options;
  signal?.throwIfAborted();
  const result = await new Promise<LocalProgramResult>((resolve) => {
    let isLate = false;
    const child = execFile(
      program,
      args,
      { cwd, env, maxBuffer: maxBytes, killSignal: "SIGKILL" },
      (error, out, err) => {
        cancelDeadline();
        signal?.removeEventListener("abort", kill);
        const isOverLimit = isLate || error instanceof RangeError;
        resolve({ error, isOverLimit, out, err });
      },
    );
    const kill = (): void => killWithDescendants(child, options);
    const cancelDeadline = clock.after(timeoutSeconds * 1000, () => {
      isLate = true;
      kill();
    });
    signal?.addEventListener("abort", kill);
    child.stdin?.end();
  });
  signal?.throwIfAborted();
  return result;
}

/** The program has no process group of its own to signal, because it may need the terminal to ask for a password. */
function killWithDescendants(child: ChildProcess, options: LocalProgramOptions): void {
  const isRunning = child.pid !== undefined && child.exitCode === null && child.signalCode === null;
  for (const pid of isRunning ? processTree(child.pid as number, options) : []) {
    try {
      process.kill(pid, "SIGKILL");
    } catch {
      // The process has exited in the meantime.
    }
  }
  // A daemon that the program started may hold these open.
  child.stdout?.destroy();
  child.stderr?.destroy();
}

/** `root` and its descendants, parents first. With neither /proc nor `ps`, only `root` is found. */
function processTree(root: number, options: LocalProgramOptions): Set<number> {
  const rows = existsSync("/proc/self/stat") ? processesInProc() : processesFromPs(options);
  const tree = new Set([root]);
  for (const member of tree) for (const { pid, parent } of rows) if (parent === member) tree.add(pid);
  return tree;
}

interface ProcessRow {
  readonly pid: number;
  readonly parent: number;
}

/** A small Linux image has no `ps`. */
function processesInProc(): ProcessRow[] {
  return readdirSync("/proc").flatMap((name) => {
    if (!/^\d+$/.test(name)) return [];
    try {
      const text = readFileSync(`/proc/${name}/stat`, "utf8");
      const [, parent] = text.slice(text.lastIndexOf(")") + 2).split(" ");
      return { pid: Number(name), parent: Number(parent) };
    } catch {
      // The process has exited in the meantime.
      return [];
    }
  });
}

function processesFromPs({ cwd, env }: LocalProgramOptions): ProcessRow[] {
  const { stdout } = spawnSync("ps", ["-A", "-o", "pid=", "-o", "ppid="], { cwd, env, encoding: "utf8" });
  const rows = (stdout ?? "").matchAll(/(\d+) +(\d+)/g);
  return Array.from(rows, ([, pid, parent]) => ({ pid: Number(pid), parent: Number(parent) }));
}
