import { quote } from "./quote.js";
import { echoNote, FAILED } from "./write-results.js";

/**
 * The old content is copied first, and put back if the write fails. The file is truncated only at the end, so it keeps
 * the blocks that the old content would need.
 *
 * The kernel drops a file's capabilities at a write, so they are saved and restored. Without getcap, only an ELF
 * program is taken to have any.
 */
const SCRIPT = `
k_put() { cat "$1" 1<>"$k_old" && { [ "$2" -ge "$3" ] || dd if=/dev/null of="$k_old" bs=1 seek="$2" 2>/dev/null; }; }
k_copy_xattrs() { [ "$k_gnu" ] && cp --attributes-only --preserve=xattr "$1" "$2" 2>/dev/null; }
k_end() {
  if [ "$k_caps" ]; then
    { [ "$k_saved" ] && k_copy_xattrs "$k_in/old" "$k_old"; } || setcap "$k_caps" "$k_real" 2>/dev/null || ${echoNote("capabilities")}
  fi
  if [ "$2" = "$k_old_mode" ]; then chmod "$2" "$k_old" 2>/dev/null; else chmod "$2" "$k_old" || set -- ${FAILED.mode}; fi
  rm -f "$k_in/new" "$k_in/old"
  rmdir "$k_room"
  exit "$1"
}
k_caps= k_saved= k_found= k_meanwhile=$((0$k_old_mode & 0$k_mode | 0$k_old_mode & 0700))
[ -w "$k_old" ] || [ ! -O "$k_old" ] || k_meanwhile=$((k_meanwhile | 0200))
k_meanwhile=$(printf %o $k_meanwhile)
[ "$k_meanwhile $k_mode" = "$k_old_mode $k_old_mode" ] || chmod "$k_meanwhile" "$k_old" || k_end ${FAILED.mode} "$k_old_mode"
true 1<>"$k_old" || k_end ${FAILED.open} "$k_old_mode"
cat "$k_old" >"$k_in/old" || k_end ${FAILED.store} "$k_old_mode"

if command -v getcap >/dev/null && k_real=$(readlink -f "$k_old"); then
  k_found=$(getcap "$k_real" 2>/dev/null)
  k_found=\${k_found#"$k_real "}
elif [ "$(head -c 4 "$k_old" 2>/dev/null | tr -cd ELF 2>/dev/null)" = ELF ]; then k_found=unknown; fi
if [ "$k_found" ] && k_copy_xattrs "$k_old" "$k_in/old"; then k_saved=yes; fi
[ -z "$k_ownership" ] || chown -- "$k_ownership" "$k_old" || k_end ${FAILED.owner} "$k_old_mode"
k_caps=$k_found

k_put "$k_in/new" "$k_size" "$k_old_size" && k_end 0 "$k_mode"
rm -f "$k_in/new"
k_put "$k_in/old" "$k_old_size" "$k_size" && k_end ${FAILED.store} "$k_old_mode"
echo "The old content is in $k_room/old"
exit ${FAILED.restore}`;

/**
 * `k_overwrite` puts the staged bytes into the file itself. It ignores the signals that stop a task, and has a session
 * of its own, so that it also outlives the killing of the connection's shell.
 */
export const OVERWRITE = `
k_overwrite() {
  case $k_owner in "$k_uid" | "$k_old_owner") k_owner= ;; esac
  case $k_group in "$k_gid" | "$k_old_group") k_group= ;; esac
  k_ownership=$k_owner\${k_group:+:$k_group}
  chmod 600 "$k_new"
  exec 3>&-
  export k_old k_old_mode k_old_size k_mode k_size k_ownership k_in k_room k_gnu
  trap '' HUP INT PIPE TERM
  k_staged=
  $k_setsid sh -c ${quote(SCRIPT)} </dev/null
}`;
