/**
 * `k_kill_command`, called by a background watcher, stops the command that the shell is waiting for.
 *
 * The tree to kill is the shell's other children, their descendants, and any process in the session of one of those.
 * The session finds orphans. Processes that earlier tasks left running are in other sessions, and are spared. The tree
 * gets TERM, and KILL a second later.
 *
 * A subshell does the killing, so that it goes on after the shell has killed the watcher. It repeats while the watcher
 * lives, because the command may not have started yet.
 *
 * `k_runs_package_manager` tells whether the tree has a package manager, as when `!shell` upgrades the system.
 */
export const KILL_TREE = `
k_processes() {
  if [ "$k_proc" ]; then
    for k_file in /proc/[0-9]*/stat; do
      set -f
      read -r k_line <"$k_file" || continue
      set -- \${k_line##*) }
      [ "$1" = Z ] || echo "\${k_line%% *}:$2:$4"
    done
  else
    ps -A -o pid= -o ppid= -o pgid= | while read -r k_pid k_parent k_group; do echo "$k_pid:$k_parent:$k_group"; done
  fi
}
k_grow_tree() {
  k_table=$(k_processes) k_before=-
  until [ "$k_tree" = "$k_before" ]; do
    k_before=$k_tree k_alive=
    for k_row in $k_table; do
      k_pid=\${k_row%%:*} k_parent=\${k_row#*:}
      case "$k_tree " in
        *" $k_pid "*) k_alive="$k_alive $k_pid" ;;
        *" \${k_parent%:*} "* | *" \${k_row##*:} "*) k_tree="$k_tree $k_pid" ;;
      esac
    done
  done
}
k_find_self() { k_self=$(exec sh -c 'echo $PPID'); }
k_find_tree() {
  k_tree=
  for k_row in $k_table; do
    case $k_row in "$k_self":*) ;; *:$$:*) k_tree="$k_tree \${k_row%%:*}" ;; esac
  done
  k_grow_tree
}
k_runs_package_manager() {
  k_find_self
  k_table=$(k_processes)
  k_find_tree
  for k_pid in $k_alive; do
    if [ "$k_proc" ]; then read -r k_name </proc/$k_pid/comm; else k_name=$(ps -o comm= -p $k_pid); fi
    case \${k_name##*/} in apt | apt-get | aptitude | dpkg | dnf | dnf5 | dnf-3 | yum | rpm | zypper | pacman | apk) return ;; esac
  done
  return 1
}
k_pause() { sleep 0.1 || sleep 1; }
k_kill_command() {
  k_find_self
  (
    while k_table=$(k_processes) && kill -0 "$k_self" && kill -0 $$; do
      k_find_tree
      kill -TERM $k_alive
      for k_try in 1 2 3 4 5 6 7 8 9 10; do
        k_pause
        k_grow_tree
        [ "$k_alive" ] || continue 2
      done
      kill -STOP $k_alive
      k_grow_tree
      kill -KILL $k_alive
    done
  )
  exit
}`;
