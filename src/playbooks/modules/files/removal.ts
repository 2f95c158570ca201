import { posix } from "node:path";
import type { Asking } from "../../../plugin-api/asks.js";
import { asOperand } from "../../connections/quote.js";
import { host, type QueryResult } from "../asks.js";
import { CallError, NOT_YET } from "../contract.js";
import { countOf, tally } from "../tree-attributes.js";

// Prints the directory's real path, and then the mount table. Only the host knows where links and `..` lead.
const LOCATE = `[ ! "$1" -ef / ] || exec printf '/\\n\\0'
(cd -P "$1" && pwd -P) && printf '\\0' && { [ ! -e /proc/self/mounts ] || cat /proc/self/mounts; }`;

export const rootRefusal = (): CallError => new CallError("the root directory cannot be removed");

const mountPoints = (table: string): string[] =>
  Array.from(table.matchAll(/^\S+ (\S+)/gm), ([, point = ""]) =>
    point.replace(/\\([0-7]{3})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 8))),
  );

/** The query for removing a directory that exists. */
export function* queryRemoval(path: string, recurses: boolean, isPlanning: boolean): Asking<QueryResult> {
  const target = asOperand(path);
  const [located = "", mounts = ""] = (yield* host.output(["sh", "-c", LOCATE, "sh", target])).split("\n\0");
  if (located === "/") throw rootRefusal();
  if ([".", ".."].includes(posix.basename(path)))
    throw new CallError("the path to remove ends in . or ..", { detail: path, hint: "Give the directory's own name." });
  // rm would empty a mounted file system, and a bind mount can show any folder of the host, even the root.
  const mounted = mountPoints(mounts).find((point) => `${point}/`.startsWith(`${located}/`));
  if (mounted !== undefined) {
    const hint = "Unmount it first.";
    throw new CallError("a file system is mounted in the directory", { detail: mounted, hint, code: NOT_YET });
  }
  const removal = { need: "remove", diff: `path: ${path}` } as const;
  if (!recurses && (yield* host.output(["ls", "-A", target])) !== "") {
    const hint = "Set recurse: true to remove all that is in it.";
    throw new CallError("the directory is not empty", { detail: path, hint, code: NOT_YET });
  }
  if (!recurses || !isPlanning) return removal;
  const { rc, out } = yield* host.probe(["find", target, ...tally("x")]);
  const count = countOf(Math.max(out.length - 1, 0));
  return { ...removal, notes: [rc === 0 ? `It holds ${count}.` : `It holds ${count}, and more that cannot be read.`] };
}
