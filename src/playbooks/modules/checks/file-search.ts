import type { Asking } from "../../../plugin-api/asks.js";
import { asOperand } from "../../connections/quote.js";
import { host } from "../asks.js";
import { CallError } from "../contract.js";

const CHUNK = 4 * 1024 * 1024;
/** So much is read again at each look: a match may span two chunks, and a small file may be rewritten in place. */
const OVERLAP = 256 * 1024;

const READ = `[ -r "$1" ] || { [ -e "$1" ] && exit 2; exit 0; }
tail -c "+$2" "$1" | head -c ${CHUNK}`;

/** Looks for a pattern in a file on the host that may be large and growing. */
export class FileSearch {
  /** Up to here, the file had no match. */
  #searched = 0;
  #size = 0;

  /** What lies before the byte `origin` does not count. */
  constructor(
    private readonly path: string,
    private origin: number,
    private readonly matches: (text: string) => boolean,
  ) {}

  /** `size` is the file's size now, or 0 if it is gone. */
  *finds(size: number): Asking<boolean> {
    // A file that has shrunk was rotated or truncated, so all of it is new.
    if (size < Math.max(this.#size, this.origin)) this.origin = this.#searched = 0;
    this.#size = size;
    for (;;) {
      const start = Math.max(this.origin, this.#searched - OVERLAP);
      const { rc, out } = yield* host.probe(["sh", "-c", READ, "sh", asOperand(this.path), `${start + 1}`]);
      if (rc !== 0) {
        const hint = "Run the task as another user, with `sudo`.";
        throw new CallError("cannot read the file", { detail: this.path, hint });
      }
      // Where a chunk cuts a line, ^ and $ must not match.
      const isLast = start + CHUNK >= size;
      const from = start === this.origin ? 0 : out.indexOf("\n") + 1;
      const to = isLast ? undefined : out.lastIndexOf("\n") + 1 || undefined;
      if (this.matches(out.slice(from, to))) return true;
      this.#searched = Math.min(start + CHUNK, size);
      if (isLast) return false;
    }
  }
}
