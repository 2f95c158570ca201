import { Refusal } from "../../functions/core/declare.js";
import type { RunResult } from "../../plugin-api/asks.js";
import { randomToken } from "./channel.js";
import { MOST_BYTES } from "./frames.js";
import type { RunOptions } from "./host.js";
import { quote } from "./quote.js";
import { type Shell, wordsOf } from "./shell.js";

/**
 * The command is read from a pipe by a new `sh`, so it is in no process's arguments, and runs in the foreground, as
 * a background job would ignore SIGINT. Its output goes to unlinked files, which a child may keep open harmlessly.
 *
 * Meanwhile one watcher waits for the end of the input, which is how the controller stops a task. Another counts
 * down the time limit, for when the controller cannot be heard. Where /dev/fd shows an output to be empty, no program
 * is started to read it.
 */
export const RUN = `
k_watch_input() { read -r k_line; k_kill_command; }
k_watch_clock() {
  while [ "$1" -gt 0 ]; do sleep 1; kill -0 $$ || exit; set -- $(($1 - 1)); done
  k_kill_command
}
k_open_outputs() {
  k_find_tmp
  set -C
  command exec 3>"$k_tmp/$1.out" 4<"$k_tmp/$1.out" && command exec 5>"$k_tmp/$1.err" 6<"$k_tmp/$1.err"
  k_status=$?
  set +C
  rm -f "$k_tmp/$1.out" "$k_tmp/$1.err"
  return $k_status
}
k_emit() { [ -f /dev/fd/$1 ] && [ ! -s /dev/fd/$1 ] || head -c ${MOST_BYTES + 1} <&$1; }
k_run() {
  k_open_outputs "$1" 2>&1 || return
  { k_watch_input <&9 2>/dev/null & } 9<&0
  k_watchers=$!
  if [ "$2" ]; then k_watch_clock "$2" >/dev/null 2>&1 & k_watchers="$k_watchers $!"; fi
  {
    printf %s "$3" | { k_as_found; exec $k_setsid sh >&3 2>&5 3>&- 4<&- 5>&- 6<&-; }
    k_status=$?
    kill -KILL $k_watchers
    wait $k_watchers
  } 2>/dev/null
  k_emit 4
  k_frame part
  [ "$4" = merged ] || k_emit 6
  k_frame part
  exec 3>&- 4<&- 5>&- 6<&-
  return $k_status
}`;

/** Shell text for a new `sh` to run. */
export interface Command {
  readonly script: string;
  readonly streams: "merged" | "apart";
}

/** A shell word cannot hold a NUL, so that goes as an escape. */
function withInput(command: string, input: string | undefined): string {
  if (!input) return `exec ${command} </dev/null`;
  return `printf %b ${quote(input.replaceAll("\\", "\\\\").replaceAll("\0", "\\0000"))} 2>/dev/null | (exec ${command})`;
}

export function programCommand(words: readonly string[], { env = {}, input }: RunOptions = {}): Command {
  const [program] = words;
  if (!program || program.startsWith("-"))
    throw new Refusal("a command must start with a program's name", { detail: program });
  const exports = Object.entries(env).map(([name, value]) => {
    if (!/^[A-Za-z_]\w*$/.test(name))
      throw new Refusal("an environment variable has an invalid name", { detail: name });
    return ` ${name}=${quote(value)}`;
  });
  const defaults = 'LC_ALL=C PATH="$PATH:/usr/local/sbin:/usr/sbin:/sbin"';
  return {
    script: `export ${defaults}${exports.join("")}; ${withInput(words.map(quote).join(" "), input)}`,
    streams: "apart",
  };
}

/** The space keeps a leading dash from being an option of `eval`. */
export const shellCommand = (script: string): Command => ({
  script: `export LANG=C; eval ${quote(` ${script}`)} </dev/null 2>&1`,
  streams: "merged",
});

export const uploadedCommand = (path: string, input: string): Command => ({
  script: `export LANG=C; ${withInput(quote(path), input)}`,
  streams: "apart",
});

/** `deadline` is on the clock of `performance.now()`. */
export async function runCommand(
  shell: Shell,
  { script, streams }: Command,
  deadline: number | undefined,
): Promise<RunResult> {
  // A second late, so that it is the controller that reports the time-out.
  const seconds = deadline === undefined ? "''" : Math.ceil((deadline - performance.now()) / 1000) + 1;
  // In braces, none of the script runs unless all of it arrived.
  const reply = await shell.request(
    `k_run .kombustion-${randomToken()} ${seconds} ${quote(`{ ${script}\n}`)} ${streams}`,
  );
  const [out, err] = reply.parts;
  if (out === undefined || err === undefined) {
    throw new Refusal("cannot create a temporary file on the host for the command's output", {
      detail: wordsOf(reply),
      hint: "Make room in /tmp, or set TMPDIR on the host.",
    });
  }
  if (Math.max(out.length, err.length) > MOST_BYTES) {
    throw new Refusal(`the command exited with ${reply.status}, and its output is over the limit of 16 MB`, {
      hint: "Send the output to a file.",
    });
  }
  return { rc: reply.status, out: out.toString(), err: err.toString() };
}
