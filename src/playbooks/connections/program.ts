import { CallError } from "../../functions/call-error.js";
import { randomToken } from "./channel.js";
import type { Content } from "./host.js";
import { quote, quotePath } from "./quote.js";
import { replyText, type Shell } from "./shell.js";
import { write } from "./write.js";

/**
 * `k_stage_program` makes a folder for a program. It runs a probe there, since nothing else shows that a folder is
 * mounted noexec. The shell removes `k_staging` when it exits.
 */
export const STAGE_PROGRAM = `
k_stage_program() {
  k_name=$1
  shift
  if [ $# = 0 ]; then
    set -- "\${TMPDIR-}" /tmp /var/tmp /dev/shm
    if [ -O "\${HOME-}" ]; then set -- "$HOME" "$@"; fi
  fi
  for k_folder; do
    [ "$k_folder" ] || continue
    k_staging=$k_folder/$k_name
    if mkdir "$k_staging" && echo '#!/bin/sh' >"$k_staging/probe" && chmod 700 "$k_staging/probe" && "$k_staging/probe"; then
      k_frame part
      printf %s "$k_staging"
      return
    fi
    k_remove_staging
  done
  return 1
}`;

/** Puts a program in a private folder on the host, for as long as `use` takes. */
export async function withProgram<Result>(
  shell: Shell,
  program: Content,
  parent: string | undefined,
  use: (path: string) => Promise<Result>,
): Promise<Result> {
  const name = quote(`.kombustion-${randomToken()}`);
  const reply = await shell.request(`k_stage_program ${name} ${parent ? quotePath(parent) : ""} 2>&1`);
  if (reply.status !== 0) {
    throw new CallError("found no folder on the host from which a program can run", {
      detail: replyText(reply),
      hint: "Set KOMBUSTION_REMOTE_TMP to a folder there that is writable and not mounted noexec.",
    });
  }
  try {
    const path = `${reply.body}/program`;
    await write(shell, path, program, { mode: 0o700 });
    return await use(path);
  } finally {
    if (shell.channel.isOpen) await shell.request("k_remove_staging");
  }
}
