import { CallError } from "../../functions/call-error.js";
import { randomToken } from "./channel.js";
import { RUN } from "./commands.js";
import { FALLBACK_FOLDER } from "./fallback-folder.js";
import { KILL_TREE } from "./kill-tree.js";
import { OUTPUTS } from "./outputs.js";
import { STAGE_PROGRAM } from "./program.js";
import { READ } from "./read.js";
import { FRAMING, type Shell } from "./shell.js";
import { STAT } from "./stat.js";
import { WRITE } from "./write.js";

export interface HostPlatform {
  readonly kernel: string;
  readonly architecture: string;
}

/** The shell's own work runs under umask 077 and the C locale. `k_as_found` restores both for the user's commands. */
const SETTINGS = `
k_umask=$(umask) k_locale=\${LC_ALL-} k_staging=
umask 077
export LC_ALL=C
k_as_found() {
  umask "$k_umask"
  if [ "$k_locale" ]; then LC_ALL=$k_locale; else unset LC_ALL; fi
}
k_remove_staging() { [ -z "$k_staging" ] || rm -rf "$k_staging"; k_staging=; }
trap 'k_remove_staging; k_remove_fallback' EXIT
trap exit HUP PIPE TERM`;

const FIND_TOOLS = `
k_has() { command -v "$1" >/dev/null 2>&1; }
if stat -c %s / >/dev/null 2>&1; then k_stat='stat -c %f:%s:%u:%g:%U:%G'; else k_stat='stat -f %Xp:%z:%u:%g:%Su:%Sg'; fi
if k_has sha256sum; then k_sha256=sha256sum
elif k_has shasum; then k_sha256='shasum -a 256'
elif k_has openssl; then k_sha256='openssl dgst -sha256'
else k_sha256=; fi
if k_has setsid; then k_setsid=setsid; else k_setsid=; fi
if { read -r k_pid k_line </proc/self/stat; } 2>/dev/null && [ "$k_pid" = $$ ]; then k_proc=yes; else k_proc=; fi
k_find_tmp() {
  for k_tmp in "\${TMPDIR-}" /tmp /var/tmp /dev/shm "\${HOME-}"; do
    case $k_tmp in /*) [ -d "$k_tmp" ] && [ -w "$k_tmp" ] && return ;; esac
  done
  k_tmp=/tmp
}`;

const LIBRARY = [
  FRAMING,
  SETTINGS,
  FIND_TOOLS,
  FALLBACK_FOLDER,
  STAT,
  READ,
  WRITE,
  KILL_TREE,
  OUTPUTS,
  RUN,
  STAGE_PROGRAM,
].join("");

const OPENINGS = {
  local: () => 'printf %s "$k_marker" >&2',
  // A login script may have changed directory, and sshd starts in / if the user has no home.
  remote: (name: string) => `printf %s "$k_marker" >&2; cd 2>/dev/null || k_enter_fallback ${name} "$HOME"`,
  // A sudo shell's stderr is merged into stdout, where stray text would corrupt a reply.
  elevated: (name: string) => `exec 2>/dev/null; [ -x . ] || k_enter_fallback ${name} "$PWD"`,
};

/** What a new shell reports in the handshake. */
export interface ShellInfo {
  readonly system: HostPlatform;
  readonly pid: number;
  /** The working directory, if the shell's user cannot enter it. */
  readonly inaccessibleFolder: string | undefined;
}

/** Defines the `k_` functions in a new shell. Whatever the login printed ends at the first marker on each stream. */
export async function handshake(shell: Shell, kind: keyof typeof OPENINGS): Promise<ShellInfo> {
  const opening = OPENINGS[kind](`.kombustion-${randomToken()}`);
  const { parts, body } = await shell.request(
    `k_marker=${shell.channel.marker}${LIBRARY}\nk_frame part; ${opening}; k_status=$?; k_frame part
    echo $k_status $$; uname -sm`,
  );
  const [status, pid, kernel = "", ...machine] = body.toString().trim().split(/\s/);
  const inaccessibleFolder = parts[1]?.toString() || undefined;
  if (inaccessibleFolder !== undefined && status !== "0") {
    throw new CallError(`the task's user cannot enter ${inaccessibleFolder}, nor make a temporary folder to work in`, {
      hint: "Make room in /tmp on the host, or let the user enter that folder.",
    });
  }
  return { system: { kernel, architecture: machine.join(" ") }, pid: Number(pid), inaccessibleFolder };
}
