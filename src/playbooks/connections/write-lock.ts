/**
 * `k_lock` keeps other runs from writing `k_path` until this write ends. It sets `k_old` to a name for the file that
 * nobody can swap for a link.
 *
 * The lock is `flock` on the file itself, and ends with the process that holds it. On a host without flock, each writer
 * puts an empty claim file, named for its pid, in the folder. It goes ahead only if it then sees no claim of another
 * live process. Of two writers that see each other, the one with the higher pid withdraws.
 *
 * A program may lock its own file for as long as it runs, so after 200 tries, or ten seconds, the write goes ahead.
 */
export const LOCK = `
k_wait() {
  k_tries=$((k_tries + 1))
  [ $k_tries -lt 200 ] || return 1
  sleep 0.05 2>/dev/null || { sleep 1; k_tries=$((k_tries + 19)); }
}
k_is_alive() { [ -d "/proc/$1" ] || kill -0 "$1" || ps -p "$1"; } >/dev/null 2>&1
k_claim_folder() {
  k_claim=$k_folder/.kombustion-claim-$$
  while [ -f "$k_claim" ] || true 2>/dev/null >"$k_claim"; do
    k_rival=
    for k_file in "$k_folder"/.kombustion-claim-*; do
      k_pid=\${k_file##*-}
      case $k_pid in $$ | '' | *[!0-9]*) continue ;; esac
      if k_is_alive "$k_pid"; then k_rival=yes; else rm -f "$k_file" 2>/dev/null; continue; fi
      [ "$k_pid" -gt $$ ] || rm -f "$k_claim"
    done
    [ "$k_rival" ] && k_wait || return 0
  done
}
k_lock() {
  k_tries=0 k_old=$k_path k_flock=
  if [ "$k_proc" ] && k_has flock; then k_flock=yes; else k_claim_folder; fi
  while [ "$k_proc" ] && [ -f "$k_path" ] && [ -r "$k_path" ]; do
    command exec 7<"$k_path" || return 0
    if [ "$k_flock" ]; then until flock -n 7 2>/dev/null || [ $? != 1 ] || ! k_wait; do :; done; fi
    # The last holder may have renamed another file over the one that was locked.
    if [ "$k_path" -ef /proc/self/fd/7 ]; then k_old=/proc/self/fd/7; return; fi
    k_wait || return 0
  done
}`;
