import { randomToken } from "./channel.js";
import { quotePath } from "./quote.js";
import type { Shell } from "./shell.js";
import { fileRefusal } from "./stat.js";

const REMOVE = "exec 8<&-; k_remove_staging";

/**
 * The shell removes `k_staging` when it exits. The folder is reached through a descriptor where possible, because the
 * owner of its parent could swap its name for a link.
 */
const MAKE = `k_make_scratch() {
  ${REMOVE}
  if [ -d "$1" ] && [ -w "$1" ]; then k_tmp=$1; else k_find_tmp; fi
  case $k_tmp in /*) k_at=$k_tmp/$2 ;; *) k_at=$PWD/$k_tmp/$2 ;; esac
  k_staging=$k_tmp/$2
  mkdir -m 700 "$k_staging" || return
  if [ "$k_proc" ]; then
    command exec 8<"$k_staging" && [ ! -h "$k_staging" ] && [ "$k_staging" -ef /proc/self/fd/8 ] || return
    k_at=/proc/self/fd/8
  fi
  k_frame part
  printf %s "$k_at"
}`;

export async function makeScratch(shell: Shell, parent: string): Promise<string> {
  const reply = await shell.request(`${MAKE}; k_make_scratch ${quotePath(parent)} .kombustion-${randomToken()} 2>&1`);
  if (reply.status !== 0) throw fileRefusal("cannot create a file in the destination's directory", reply);
  return reply.body.toString();
}

export async function removeScratch(shell: Shell): Promise<void> {
  if (shell.channel.isOpen) await shell.request(REMOVE);
}
