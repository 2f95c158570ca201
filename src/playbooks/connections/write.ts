import { posix } from "node:path";
import { Refusal } from "../../functions/core/declare.js";
import { randomToken } from "./channel.js";
import type { Content, WriteOptions } from "./host.js";
import { quote, quotePath } from "./quote.js";
import { type Reply, type Shell, wordsOf } from "./shell.js";
import { fileRefusal } from "./stat.js";
import { upload } from "./upload.js";

/** The exit status for each step that can fail. */
const FAILED = {
  directory: 10,
  special: 11,
  parent: 12,
  noHashTool: 13,
  stage: 14,
  store: 15,
  verify: 16,
  owner: 17,
  mode: 18,
  rename: 19,
  overwrite: 20,
} as const;

/**
 * `k_receive` reads all of the payload even when the disk is full, which keeps the connection in step.
 * Attributes are set through the open descriptor where that is possible, as whoever owns the folder could swap the
 * staged name for a link.
 */
export const WRITE = `
k_receive() {
  [ "$1" = 0 ] && return
  k_frame ready
  head -c "$1" | { cat >&3 || { cat >/dev/null; false; }; }
}
k_keep_attributes() {
  k_line=$($k_stat -L "$k_path") || exit
  k_bits=\${k_line%%:*} k_line=\${k_line#*:*:}
  k_uid=\${k_line%%:*} k_line=\${k_line#*:}
  k_owner=\${k_owner:-$k_uid} k_group=\${k_group:-\${k_line%%:*}}
  k_mode=\${k_mode:-$(printf %o $((0x$k_bits & 07777)))}
}
k_chown() { [ -z "$k_owner$k_group" ] || chown -- "$k_owner\${k_group:+:$k_group}" "$1" || exit ${FAILED.owner}; }
k_write() (
  k_path=$1 k_folder=$2 k_name=$3 k_size=$4 k_sum=$5 k_owner=$6 k_group=$7 k_mode=$8 k_in_place=$9
  PATH=$PATH:/usr/sbin:/sbin
  [ ! -d "$k_path" ] || exit ${FAILED.directory}
  [ ! -e "$k_path" ] || [ -f "$k_path" ] || [ -h "$k_path" ] || exit ${FAILED.special}
  [ -d "$k_folder" ] || { $k_stat -L "$k_folder/."; exit ${FAILED.parent}; }
  [ "$k_sha256" ] || exit ${FAILED.noHashTool}
  [ -f "$k_path" ] || k_in_place=
  if [ "$k_in_place" ] && [ ! -w "$k_folder" ]; then k_find_tmp; k_folder=$k_tmp; fi

  k_staged=$k_folder/$k_name
  trap '[ ! -e "$k_staged" ] || rm -f "$k_staged"' EXIT
  trap 'exit 1' HUP PIPE TERM
  set -C
  command exec 3>"$k_staged" || exit ${FAILED.stage}
  k_receive "$k_size" || exit ${FAILED.store}
  [ $(wc -c <"$k_staged") = "$k_size" ] || exit ${FAILED.verify}
  case $($k_sha256 <"$k_staged") in *"$k_sum"*) ;; *) exit ${FAILED.verify} ;; esac

  if [ "$k_in_place" ]; then
    [ -z "$k_owner$k_group" ] || k_keep_attributes
    k_chown "$k_path"
    cat "$k_staged" >|"$k_path" || exit ${FAILED.overwrite}
    [ -z "$k_mode" ] || chmod "$k_mode" "$k_path" || exit ${FAILED.mode}
    exit 0
  fi
  if [ -f "$k_path" ] && [ ! -h "$k_path" ]; then k_keep_attributes; fi
  if [ "$k_proc" ]; then k_open=/proc/self/fd/3; else k_open=$k_staged; fi
  k_chown "$k_open"
  chmod "\${k_mode:-$(printf %o $((0666 & ~0$k_umask)))}" "$k_open" || exit ${FAILED.mode}
  exec 3>&-
  mv -f "$k_staged" "$k_path" </dev/null || exit ${FAILED.rename}
)`;

export const missingDirectory = (path: string): Refusal =>
  new Refusal("the destination's directory does not exist", {
    detail: path,
    hint: path.startsWith("~") ? "A ~ is not expanded. Write the whole path." : "Create it first, with !directory.",
  });

function explain(reply: Reply, path: string): Refusal {
  const words = wordsOf(reply) ?? "";
  const told = { ...reply, body: Buffer.from(words.replaceAll("/proc/self/fd/3", () => path)) };
  switch (reply.status) {
    case FAILED.directory:
      return new Refusal("the destination is a directory", { detail: path, hint: "Give the file's own name too." });
    case FAILED.special:
      return new Refusal("the destination is not a regular file", { detail: path });
    case FAILED.parent:
      if (words.endsWith("Permission denied")) return fileRefusal("cannot reach the destination's directory", told);
      return missingDirectory(posix.dirname(path));
    case FAILED.noHashTool:
      return new Refusal("the host has no program to verify a file with", {
        hint: "Install sha256sum, shasum or openssl.",
      });
    case FAILED.stage:
      return fileRefusal("cannot create a file in the destination's directory", told);
    case FAILED.store:
      return fileRefusal("cannot store the file on the host", told);
    case FAILED.verify:
      return fileRefusal(
        "the file that arrived does not match its source",
        told,
        "If the source changed, run the task again.",
      );
    case FAILED.owner:
      return fileRefusal("cannot set the file's owner and group", told);
    case FAILED.mode:
      return fileRefusal("cannot set the file's mode", told);
    case FAILED.overwrite:
      return fileRefusal("cannot overwrite the file, which may now be incomplete", told);
    default:
      if (reply.status !== FAILED.rename || !/busy$/i.test(words))
        return fileRefusal("cannot put the file in place", told);
      return fileRefusal(
        "the destination is a bind mount, so it cannot be renamed over",
        told,
        "Set `in_place: true` to overwrite the file itself.",
      );
  }
}

export async function write(shell: Shell, path: string, content: Content, options: WriteOptions): Promise<void> {
  const target = quotePath(path);
  if (path.endsWith("/")) throw explain({ status: FAILED.directory, parts: [], body: Buffer.alloc(0) }, path);
  const details = [
    // Not made from the file's own name, which may already be as long as a name can be.
    `.kombustion-${randomToken()}`,
    String(content.size),
    content.sha256,
    options.owner ?? "",
    options.group ?? "",
    options.mode?.toString(8) ?? "",
    options.inPlace ? "yes" : "",
  ];
  const reply = await shell.request(
    `k_write ${target} ${quotePath(posix.dirname(path))} ${details.map(quote).join(" ")} 2>&1`,
    () => upload(shell.channel, content),
  );
  // Some of the payload may not have been read.
  if (reply.status === FAILED.verify) await shell.channel.end();
  if (reply.status !== 0) throw explain(reply, path);
}
