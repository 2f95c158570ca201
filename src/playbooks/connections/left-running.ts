import { failure, KombustionError } from "../../diagnostics/diagnostic.js";
import { CallError } from "../../functions/call-error.js";
import { programCommand, runCommand } from "./commands.js";
import type { Shell } from "./shell.js";

/** How long a task with no time limit of its own waits for a program that was left running. */
const TIMEOUT_SECONDS = 120;

/** A program that had to finish, and was still running when its task ended. */
interface LeftRunning {
  readonly program: string;
  /** The pid of the login shell, which exits when the program does. */
  readonly shellPid: number;
}

/** Kept for each host from one connection to the next. */
export interface LeftRunningState {
  leftRunning?: LeftRunning | undefined;
}

// In a container with no init, a shell that has exited stays as a zombie.
const WAIT = `left=$2
while kill -0 "$1" && ! grep -q ') Z ' "/proc/$1/stat"; do
  [ $((left -= 1)) != -1 ] || exit 1
  sleep 1
done`;

/** Waits for a program that was left running, so that no module inspects a half-made change or starts it again. */
export async function waitFor(shell: Shell, left: LeftRunning, secondsLeft: number | undefined): Promise<void> {
  const seconds = secondsLeft === undefined ? TIMEOUT_SECONDS : -1;
  const command = programCommand(["sh", "-c", WAIT, "sh", String(left.shellPid), String(seconds)]);
  if ((await runCommand(shell, command, secondsLeft)).rc === 0) return;
  throw new CallError(`${left.program}, which an earlier task started, is still running on the host`, {
    hint: "Run the playbook again once it has ended.",
  });
}

/** Adds to a task's error that the program was left running. */
export function withLeftRunningNote(error: unknown, { program }: LeftRunning): unknown {
  const [reason] = error instanceof KombustionError ? error.diagnostics : [];
  if (reason === undefined) return error;
  const note = `${program} was left running on the host, as it must not be stopped halfway.`;
  return failure(reason.code, `${reason.message.replace(/\.?$/, ".")}\n${note}`, {
    hint: "Run the playbook again once it has ended.",
  });
}
