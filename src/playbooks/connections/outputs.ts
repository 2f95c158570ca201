import { CallError } from "../../functions/call-error.js";
import type { RunResult } from "../../plugin-api/asks.js";
import { randomToken } from "./channel.js";
import { MAX_BYTES } from "./frames.js";
import { replyText, type ShellReply } from "./shell.js";

/** A random name for a command's two output files. The name is also the first thing written to each file. */
export const outputName = (): string => `.kombustion-${randomToken()}`;

const NAME_LENGTH = outputName().length;

/**
 * A command's output goes to unlinked files, which a background child may keep open harmlessly.
 *
 * Many programs exit with 0 after a write has failed, so the shell checks each file with two writes of its own. The
 * first, the file's name, reserves a block of the disk. The second, one byte after the command, fails if the disk or
 * the size limit cut the output.
 *
 * If /proc shows that a file holds only its name, no program is started to read it.
 */
export const OUTPUTS = `
trap : XFSZ
k_no_room() { printf '\\nno room %s %s' "$(ulimit -f)" "$k_tmp"; return 1; }
k_open_outputs() {
  k_find_tmp
  set -C
  command exec 3>"$k_tmp/$1.out" 5>"$k_tmp/$1.err" &&
    command exec 3>>"$k_tmp/$1.out" 4<"$k_tmp/$1.out" 5>>"$k_tmp/$1.err" 6<"$k_tmp/$1.err"
  k_status=$?
  set +C
  rm -f "$k_tmp/$1.out" "$k_tmp/$1.err"
  [ $k_status = 0 ] || return
  printf %s "$1" >&3 && printf %s "$1" >&5 || { k_close_outputs; k_no_room; }
}
k_close_outputs() { exec 3>&- 4<&- 5>&- 6<&-; }
k_is_unused() {
  [ "$k_proc" ] && read -r k_line k_offset </proc/self/fdinfo/$2 && [ "$k_offset" = ${NAME_LENGTH} ] &&
    ! IFS= read -r k_line </proc/self/fd/$2 && [ "$k_line" = "$1" ]
}
k_send_outputs() {
  k_is_whole=yes
  k_is_unused "$1" 3 || head -c ${NAME_LENGTH + MAX_BYTES + 1} <&4 || k_is_whole=
  k_frame part
  [ "$2" = merged ] || k_is_unused "$1" 5 || head -c ${NAME_LENGTH + MAX_BYTES + 1} <&6 || k_is_whole=
  k_frame part
  if ! printf . >&3 || ! printf . >&5; then k_no_room; elif [ "$k_is_whole" ]; then printf whole; fi
  k_close_outputs
}`;

const ROOM_HINT = "Make room there, or set TMPDIR on the host to another folder.";

function noRoom({ body }: ShellReply, event: string): CallError | undefined {
  const [, limit, folder] = /\nno room (\S+) (.*)$/s.exec(body.toString()) ?? [];
  if (folder === undefined) return undefined;
  const cause = `${event}: the disk that holds ${folder} is full`;
  if (limit === "unlimited") return new CallError(cause, { hint: ROOM_HINT });
  return new CallError(`${cause}, or the output is over the host's limit on file size`, {
    hint: `${ROOM_HINT} The limit is set with ulimit -f.`,
  });
}

/** The command's result. Throws unless all of its output was stored and read back. */
export function readOutputs(reply: ShellReply, name: string): RunResult {
  // A command that reopens /dev/stdout truncates the file, so the name at its start may be missing.
  const [out, err] = reply.parts.map((part) =>
    part.toString("latin1", 0, NAME_LENGTH) === name ? part.subarray(NAME_LENGTH) : part,
  );
  if (out === undefined || err === undefined) {
    throw (
      noRoom(reply, "the command was not started, as its output cannot be stored") ??
      new CallError("cannot create a temporary file on the host for the command's output", {
        detail: replyText(reply),
        hint: "Make room in /tmp, or set TMPDIR on the host.",
      })
    );
  }
  const exit = `the command exited with ${reply.status}`;
  if (reply.body.toString() !== "whole") {
    throw (
      noRoom(reply, `${exit}, but its output could not be stored`) ??
      new CallError(`${exit}, but its output could not be read back`, {
        hint: "Check that `head -c` works on the host.",
      })
    );
  }
  if (Math.max(out.length, err.length) > MAX_BYTES) {
    throw new CallError(`${exit}, and its output is over the limit of 16 MB`, { hint: "Send the output to a file." });
  }
  return { rc: reply.status, out: out.toString(), err: err.toString() };
}
