import { CallError } from "../../functions/call-error.js";
import type { RunResult } from "../../plugin-api/asks.js";
import { randomToken } from "./channel.js";
import type { ProgramOptions } from "./host.js";
import { outputName, readOutputs } from "./outputs.js";
import { reopensOutput, throughPipe, withoutEnd } from "./piped-output.js";
import { quote } from "./quote.js";
import type { Shell } from "./shell.js";

/**
 * `k_run` runs one command. A new `sh` reads the command from a pipe, so that it is in no process's arguments. That
 * `sh` runs in the foreground, because a background job would ignore SIGINT.
 *
 * Two watchers run beside it. The first reads stdin: a line is the controller's order to stop, and the end of the input
 * means a lost connection. The second counts down the time limit, in case the controller cannot be heard.
 *
 * A command that must finish has no watchers. It has its own session and writes to files, so it gets neither SIGHUP nor
 * SIGPIPE.
 */
export const RUN = `
k_watch_input() { read -r k_line || ! k_runs_package_manager || exit; k_kill_command; }
k_watch_clock() {
  while [ "$1" -gt 0 ]; do sleep 1; kill -0 $$ || exit; set -- $(($1 - 1)); done
  k_kill_command
}
k_run() {
  k_open_outputs "$1" 2>&1 || return
  k_watchers=
  if [ "$5" = stoppable ]; then
    { k_watch_input <&9 2>/dev/null & } 9<&0
    k_watchers=$!
    if [ "$2" ]; then k_watch_clock "$2" >/dev/null 2>&1 & k_watchers="$k_watchers $!"; fi
  fi
  {
    printf %s "$3" | { k_as_found; exec $k_setsid sh >&3 2>&5 3>&- 4<&- 5>&- 6<&-; }
    k_status=$?
    [ -z "$k_watchers" ] || { kill -KILL $k_watchers; wait $k_watchers; }
    k_send_outputs "$1" "$4"
  } 2>/dev/null
  return $k_status
}`;

/** Shell text for a new `sh` to run. */
export interface ShellCommand {
  readonly script: string;
  readonly streams: "merged" | "apart";
  readonly mustFinish?: boolean | undefined;
  /** A marker line that ends the output, and is removed from the result. */
  readonly lastLine?: string;
}

/** A shell word cannot hold a NUL, so a NUL in the input is sent as a printf escape. */
function withInput(command: string, input: string | undefined): string {
  if (!input) return `exec ${command} </dev/null`;
  return `printf %b ${quote(input.replaceAll("\\", "\\\\").replaceAll("\0", "\\0000"))} 2>/dev/null | (exec ${command})`;
}

export function programCommand(
  words: readonly string[],
  { env = {}, input, mustFinish }: ProgramOptions = {},
): ShellCommand {
  const [program] = words;
  if (!program || program.startsWith("-"))
    throw new CallError("a command must start with a program's name", { detail: program });
  const exports = Object.entries(env).map(([name, value]) => {
    if (!/^[A-Za-z_]\w*$/.test(name))
      throw new CallError("an environment variable has an invalid name", { detail: name });
    return ` ${name}=${quote(value)}`;
  });
  const defaults = 'LC_ALL=C PATH="$PATH:/usr/local/sbin:/usr/sbin:/sbin"';
  return {
    script: `export ${defaults}${exports.join("")}; ${withInput(words.map(quote).join(" "), input)}`,
    streams: "apart",
    mustFinish,
  };
}

export function shellCommand(script: string, needsAllOutput = false): ShellCommand {
  // The space keeps a leading dash from being an option of `eval`.
  const evaluation = `eval ${quote(` ${script}`)} </dev/null 2>&1`;
  if (!needsAllOutput && !reopensOutput(script)) return { script: `export LANG=C; ${evaluation}`, streams: "merged" };
  const lastLine = randomToken();
  return { script: `export LANG=C; ${throughPipe(evaluation, lastLine)}`, streams: "merged", lastLine };
}

export const uploadedCommand = (path: string, input: string): ShellCommand => ({
  script: `export LANG=C; ${withInput(quote(path), input)}`,
  streams: "apart",
});

/** `secondsLeft` is undefined for a task with no time limit. */
export async function runCommand(
  shell: Shell,
  { script, streams, mustFinish, lastLine }: ShellCommand,
  secondsLeft: number | undefined,
): Promise<RunResult> {
  // The host's limit is a second longer, so that the controller is the one to report the time-out.
  const seconds = secondsLeft === undefined ? "''" : Math.ceil(secondsLeft) + 1;
  const name = outputName();
  // The braces keep any of the script from running unless all of it has arrived.
  const text = quote(`{ ${script}\n}`);
  const reply = await shell.request(
    `k_run ${name} ${seconds} ${text} ${streams} ${mustFinish ? "whole" : "stoppable"}`,
  );
  const result = readOutputs(reply, name);
  return lastLine === undefined ? result : withoutEnd(result, lastLine);
}
