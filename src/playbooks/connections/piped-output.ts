import { CallError } from "../../functions/call-error.js";
import type { RunResult } from "../../plugin-api/asks.js";

/** On Linux, reopening stdout or stderr by name truncates the file that holds the output so far. A pipe is safe. */
export const reopensOutput = (script: string): boolean => /\/dev\/std(out|err)\b|\/fd\/[12]\b/.test(script);

/**
 * Shell text that passes the output of `command` through a pipe. sed stops at the line `end`, since a child in the
 * background may keep the pipe open, and cat then takes what that child prints. BusyBox's sed reads one line ahead.
 */
export const throughPipe = (command: string, end: string): string => `exec 7>&1; exit $({
  { (${command}) 7>&- 8>&-; echo $? >&8; printf '\\n%s\\n\\n' ${end}; } |
    { LC_ALL=C sed '/^${end}$/q' >&7; { cat <&6 >/dev/null 2>&1 7>&- 8>&- & } 6<&0; }
} 8>&1)`;

const KILLED = 128;

export function withoutEnd(result: RunResult, end: string): RunResult {
  const last = `\n${end}\n`;
  if (result.out.endsWith(last)) return { ...result, out: result.out.slice(0, -last.length) };
  if (result.rc > KILLED) return result;
  throw new CallError(`the command exited with ${result.rc}, but its output could not be stored`, {
    hint: "Check that the host has sed, and that the disk that holds its TMPDIR or /tmp is not full.",
  });
}
