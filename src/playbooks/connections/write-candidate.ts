import { posix } from "node:path";
import type { RunResult } from "../../plugin-api/asks.js";
import { randomToken } from "./channel.js";
import type { Content, WriteOptions } from "./host.js";
import { quote, quotePath } from "./quote.js";
import { removeScratch } from "./scratch.js";
import type { Shell } from "./shell.js";
import { fileRefusal } from "./stat.js";
import { write } from "./write.js";
import { FAILED } from "./write-results.js";

/**
 * `k_name_candidate` chooses where a file waits to be validated. That is beside the destination, so that relative
 * includes are found, and under a hidden name, which a pattern such as `conf.d/*` does not match. If the user cannot
 * write there, it is in a private folder with a link to each of the destination's neighbours.
 *
 * `k_offer` ends a `k_write` that has a candidate. Where the old file's ACL or group cannot be copied, the group gets no
 * access, so that nobody can read the candidate who could not read the file.
 */
const CANDIDATE = `
k_name_candidate() {
  k_remove_staging
  case $1 in /*) k_at=$1 ;; *) k_at=$PWD/\${1#./} ;; esac
  if [ -d "$1" ] && [ -w "$1" ]; then k_at=\${k_at%/.} k_staging=$1/$2
  else
    k_find_tmp
    k_staging=$k_tmp/$2
    mkdir -m 700 "$k_staging" || return
    [ ! -d "$1" ] || ln -s "$k_at"/* "$k_staging" 2>/dev/null
    k_at=$k_staging
  fi
  k_frame part
  printf %s "\${k_at%/}/$2"
}
k_offer() {
  if k_is_kept; then
    k_old=$k_path
    k_check_old
    if k_keep_owner && { k_copy_attributes || k_is_unmarked "$k_old"; }; then k_mode=\${k_mode:-$k_old_mode}
    else k_mode=$(printf %o $((0\${k_mode:-$k_old_mode} & 0707))); fi 2>/dev/null
    chmod "$k_mode" "$k_new" || exit ${FAILED.mode}
  else k_set_new_attributes; fi
  exec 3>&-
  mv -f "$k_in/new" "$k_candidate" </dev/null
}`;

/** Runs a command on a copy of the file that a write would make. */
export async function withCandidate(
  shell: Shell,
  path: string,
  content: Content,
  options: WriteOptions,
  run: (candidate: string) => Promise<RunResult>,
): Promise<RunResult> {
  // Some validators choose a format by the extension.
  const name = `.kombustion-${randomToken()}${/\.\w{1,16}$/.exec(posix.extname(path))?.[0] ?? ""}`;
  const reply = await shell.request(
    `${CANDIDATE}; k_name_candidate ${quotePath(posix.dirname(path))} ${quote(name)} 2>&1`,
  );
  try {
    if (reply.status !== 0) throw fileRefusal("cannot create a file to validate", reply);
    const candidate = reply.body.toString();
    await write(shell, path, content, options, candidate);
    const result = await run(candidate);
    return { ...result, out: result.out.replaceAll(candidate, () => path) };
  } finally {
    await removeScratch(shell);
  }
}
