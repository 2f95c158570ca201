import { posix } from "node:path";
import { randomToken } from "./channel.js";
import type { Content, ScratchFile, WriteOptions, WriteResult } from "./host.js";
import { IS_PUBLIC } from "./public-file.js";
import { quote, quotePath } from "./quote.js";
import type { Shell } from "./shell.js";
import { upload } from "./upload.js";
import { OVERWRITE } from "./write-in-place.js";
import { LOCK } from "./write-lock.js";
import { directoryAsDestination, echoNote, FAILED, notesOf, writeFailure } from "./write-results.js";

/**
 * `k_stage` puts the new file in a folder that nobody else may enter, because a default ACL would open a bare file
 * whatever the umask. The file is created normally there, so it starts with the mode, group and ACL of any new file. It
 * is reached through open descriptors where possible, because the owner of the destination's folder could swap a name
 * for a link.
 *
 * `k_receive` reads the whole payload even when the disk is full, so that the rest is not taken for the next request.
 */
const STAGE = `
k_receive() {
  [ "$1" = 0 ] && return
  [ -z "$k_source" ] || { cat "$k_source" >&3; return; }
  k_frame ready
  head -c "$1" | { cat >&3 || { cat >/dev/null; false; }; }
}
k_has_sum() { case $($k_sha256 <"$1") in *"$2"*) ;; *) false ;; esac; }
k_stage() {
  k_room=$1/$k_name k_in=$1/$k_name
  mkdir -m 700 "$k_room" || return
  k_staged=yes
  [ ! -g "$1" ] || [ -g "$k_room" ] || chmod g+s "$k_room"
  if [ "$k_proc" ]; then
    command exec 4<"$k_room" && [ ! -h "$k_room" ] && [ "$k_room" -ef /proc/self/fd/4 ] || return
    k_in=/proc/self/fd/4 k_new=/proc/self/fd/3
  else k_new=$k_in/new; fi
  command exec 3>"$k_in/new"
}
k_clear_up() {
  [ -z "$k_staged" ] || { rm -f "$k_in/new"; rmdir "$k_room"; }
  [ -z "$k_claim" ] || rm -f "$k_claim"
}`;

/**
 * `k_replace` renames the new file over the old one only if every attribute can be kept. GNU cp copies the ACL and the
 * extended attributes, with the SELinux label and the capabilities, and removes an ACL that came from the folder. On
 * macOS, ls shows whether a file has any of these. Other hosts cannot tell, so they overwrite the file in place.
 *
 * A running program cannot be overwritten. It is renamed over instead, unless its group bits may be an ACL's mask.
 */
const PUT = `
k_describe() {
  k_line=$($k_stat -L "$1") || exit
  IFS=:; set -f; set -- $k_line; set +f; unset IFS
  k_old_mode=$(printf %o $((0x$1 & 07777))) k_old_size=$2 k_uid=$3 k_gid=$4 k_old_owner=$5 k_old_group=$6
}
k_has_one_name() { ls -ldnL "$1" | { read -r k_marks k_links k_line; [ "$k_links" = 1 ]; }; }
k_is_unmarked() { ls -ldnL "$1" | { read -r k_marks k_line; [ \${#k_marks} = 10 ]; }; }
k_copy_attributes() {
  if [ "$k_gnu" ]; then cp --attributes-only --preserve=mode,xattr "$k_old" "$k_new"
  else [ "$(uname)" = Darwin ] && k_is_unmarked "$k_old" && k_is_unmarked "$k_new"; fi
}
k_keep_owner() { chown -- "\${k_owner:-$k_uid}:\${k_group:-$k_gid}" "$k_new"; }
k_rename() { chmod "$k_mode" "$k_new" && mv -f "$k_in/new" "$k_path" </dev/null; }
k_check_old() {
  k_describe "$k_old"
  if [ "$k_private" ] && k_is_public "$k_path"; then
    [ "$k_private" != secret ] || exit ${FAILED.exposed}
    ${echoNote("privateSource")}
  fi
  case $(cp --version 2>/dev/null) in *'GNU coreutils'*) k_gnu=yes ;; *) k_gnu= ;; esac
}
k_replace() {
  k_check_old
  k_plain_mode=$k_mode k_mode=\${k_mode:-$k_old_mode}
  [ $((0$k_mode >> 3 & ~0$k_mode & 7)) != 0 ] || k_plain_mode=$k_mode
  [ "$k_in_place" ] || [ -w "$k_old" ] || [ -O "$k_old" ] || k_keep_owner || exit ${FAILED.owner}
  if [ -z "$k_in_place" ] && k_has_one_name "$k_old" && k_keep_owner; then
    if k_copy_attributes; then k_rename && return
    elif [ "$k_plain_mode" ] && [ -w "$k_old" ] && ! true 1<>"$k_old"; then k_rename && ${echoNote("attributes")} && return
    fi
  fi 2>/dev/null
  k_overwrite
}
k_set_new_attributes() {
  if [ "$k_private" ] || { [ -z "$k_mode" ] && [ -f "$k_path" ] && ! k_is_public "$k_path"; }; then
    k_mode=600
    ${echoNote("private")}
  elif [ -z "$k_mode" ] && [ -f "$k_path" ]; then
    k_describe "$k_path"
    k_mode=$k_old_mode
    k_describe "$k_new"
    k_mode=$(printf %o $((0$k_old_mode & (0$k_mode | 0700))))
  fi
  [ -z "$k_owner$k_group" ] || chown -- "$k_owner\${k_group:+:$k_group}" "$k_new" || exit ${FAILED.owner}
  [ -z "$k_mode" ] || chmod "$k_mode" "$k_new" || exit ${FAILED.mode}
}
k_create() {
  k_set_new_attributes
  exec 3>&-
  if [ "$k_expected" = absent ]; then
    # Unlike a rename, a link fails if the name has been taken meanwhile.
    ln "$k_in/new" "$k_path" 2>/dev/null && return
    [ ! -e "$k_path" ] || exit ${FAILED.conflict}
  fi
  mv -f "$k_in/new" "$k_path" </dev/null || exit ${FAILED.rename}
}`;

export const WRITE = `${IS_PUBLIC}${LOCK}${STAGE}${OVERWRITE}${PUT}
k_is_kept() { [ -f "$k_path" ] && { [ "$k_in_place" ] || [ ! -h "$k_path" ]; }; }
k_write() (
  k_path=$1 k_folder=$2 k_name=$3 k_size=$4 k_sum=$5 k_owner=$6 k_group=$7 k_mode=$8 k_in_place=$9
  k_private=\${10} k_expected=\${11} k_source=\${12} k_candidate=\${13} k_staged= k_claim=
  PATH=$PATH:/usr/sbin:/sbin
  [ ! -d "$k_path" ] || exit ${FAILED.directory}
  [ ! -e "$k_path" ] || [ -f "$k_path" ] || [ -h "$k_path" ] || exit ${FAILED.special}
  [ -d "$k_folder" ] || { $k_stat -L "$k_folder/."; exit ${FAILED.parent}; }
  [ "$k_sha256" ] || exit ${FAILED.noHashTool}
  k_tmp=$k_folder
  if [ ! -w "$k_folder" ] && k_is_kept; then k_in_place=yes; k_find_tmp; fi

  trap k_clear_up EXIT
  trap 'exit 1' HUP PIPE TERM
  set -C
  umask "$k_umask"
  k_stage "$k_tmp" || exit ${FAILED.stage}
  k_receive "$k_size" || exit ${FAILED.store}
  [ $(wc -c <"$k_in/new") = "$k_size" ] && k_has_sum "$k_in/new" "$k_sum" || exit ${FAILED.verify}
  [ -z "$k_candidate" ] || { k_offer; exit; }

  k_lock
  case $k_expected in
    '') ;;
    absent) [ ! -e "$k_path" ] || exit ${FAILED.conflict} ;;
    *) [ -f "$k_old" ] && k_has_sum "$k_old" "$k_expected" || exit ${FAILED.conflict} ;;
  esac
  if k_is_kept; then k_replace; else k_create; fi
)`;

/** With `candidate`, the new file gets that name and `path` is left alone: see `write-candidate.ts`. */
export async function write(
  shell: Shell,
  path: string,
  content: Content | ScratchFile,
  options: WriteOptions,
  candidate?: string,
): Promise<WriteResult> {
  const target = quotePath(path);
  if (path.endsWith("/")) throw directoryAsDestination(path);
  const details = [
    // The staging folder's name is not made from the file's name, which may already have the maximum length.
    `.kombustion-${randomToken()}`,
    String(content.size),
    content.sha256,
    options.owner ?? "",
    options.group ?? "",
    options.mode?.toString(8) ?? "",
    options.inPlace ? "yes" : "",
    options.isPrivate && options.mode === undefined ? (options.isSecret ? "secret" : "yes") : "",
    options.expected === null ? "absent" : (options.expected ?? ""),
    "path" in content ? content.path : "",
    candidate ?? "",
  ];
  const reply = await shell.request(
    `k_write ${target} ${quotePath(posix.dirname(candidate ?? path))} ${details.map(quote).join(" ")} 2>&1`,
    "chunks" in content ? () => upload(shell.channel, content) : undefined,
  );
  // Part of the payload may be unread, and would be taken for the next request.
  if (reply.status === FAILED.verify) await shell.channel.end();
  if (reply.status !== 0) throw writeFailure(reply, path);
  return { notes: notesOf(reply) };
}
