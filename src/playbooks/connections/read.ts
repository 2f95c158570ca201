import { CallError } from "../../functions/call-error.js";
import { MAX_BYTES } from "./frames.js";
import { quotePath } from "./quote.js";
import type { Shell } from "./shell.js";
import { fileRefusal, isMissing } from "./stat.js";

const NOT_A_FILE = 10;

/** `k_read` reads only a regular file, because a pipe or a device could block for ever. */
export const READ = `
k_read() {
  if [ -e "$1" ] && [ ! -f "$1" ]; then return ${NOT_A_FILE}; fi
  head -c ${MAX_BYTES + 1} "$1"
}`;

export class NoSuchFile extends CallError {}

export async function read(shell: Shell, path: string): Promise<Buffer> {
  const reply = await shell.request(`k_read ${quotePath(path)} 2>&1`);
  if (reply.status === NOT_A_FILE) throw new CallError("the path to read is not a regular file", { detail: path });
  if (reply.status !== 0) {
    if (isMissing(reply)) throw new NoSuchFile("the file to read does not exist", { detail: path });
    // If part of the file was read, the error text is mixed with content that may be secret, so it is not shown.
    const isOnlyError = reply.body.toString("latin1", 0, 6) === "head: ";
    throw isOnlyError
      ? fileRefusal("cannot read the file", reply)
      : new CallError("cannot read the file", { detail: path });
  }
  if (reply.body.length > MAX_BYTES)
    throw new CallError("the file to read is over the limit of 16 MB", { detail: path });
  return reply.body;
}
