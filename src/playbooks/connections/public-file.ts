import { asOperand } from "./quote.js";

/**
 * `k_is_public PATH` succeeds if anyone on the host may read the file, or could once it was made. When in doubt, the
 * file counts as private.
 *
 * A folder that others cannot enter makes everything below it private. Two kinds of folder are usually closed whatever
 * they hold, and so are not counted: the playbook's own with its parents, and a folder directly inside one such as
 * /tmp.
 */
export const IS_PUBLIC = `
k_allows() { [ "$(find "$1" -prune -perm "-$2")" ]; }
k_is_public() (
  exec 2>/dev/null
  if [ -h "$1" ]; then k_at=$(readlink -f "$1") || exit; else k_at=$1; fi
  if [ -e "$k_at" ]; then k_allows "$k_at" 004 || exit; else [ $((0$(umask) & 4)) = 0 ] || exit; fi
  until [ -d "$k_at/" ]; do case $k_at in */*) k_at=\${k_at%/*} ;; *) exit 1 ;; esac; done
  if [ . -ef "\${HOME-}" ]; then k_own=; else k_own=$(pwd -P); fi
  k_at=$(cd -P "$k_at/" && pwd -P) || exit
  while [ "\${k_at#/}" ] && [ "$k_at" != "$k_own" ]; do
    k_allows "$k_at" 001 || k_allows "\${k_at%/*}/" 1002 || exit
    k_at=\${k_at%/*}
  done
)`;

const ALL_PUBLIC = `${IS_PUBLIC}\nfor path; do k_is_public "$path" || exit; done`;

/** A command that succeeds if each of the files is public. */
export const isPublicCommand = (paths: readonly string[]): string[] => [
  "sh",
  "-c",
  ALL_PUBLIC,
  "sh",
  ...paths.map(asOperand),
];

export const othersMayRead = (mode: number): boolean => (mode & 0o004) !== 0;
