import type { Asking } from "../../plugin-api/asks.js";
import { host } from "./asks.js";

// /tmp is often in memory, and an index of packages can be large.
const MAKE = `[ "$TMPDIR" ] || [ ! -w /var/tmp ] || TMPDIR=/var/tmp; mktemp -d "\${TMPDIR:-/tmp}/kombustion-XXXXXXXX"`;

/** Gives `work` a temporary folder on the host, in which a query may try out a change. */
export function* inScratch<T>(work: (folder: string) => Asking<T>): Asking<T> {
  const folder = (yield* host.output(["sh", "-c", MAKE])).trimEnd();
  try {
    return yield* work(folder);
  } finally {
    yield* host.probe(["rm", "-rf", "--", folder]);
  }
}
