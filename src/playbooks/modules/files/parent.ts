import { posix } from "node:path";
import type { Asking } from "../../../plugin-api/asks.js";
import { host } from "../asks.js";
import { Refusal } from "../contract.js";

/** Lets a plan fail where the write would. */
export function* requireParent(path: string): Asking<void> {
  if (path.endsWith("/")) throw directoryAsDestination(path);
  const parent = posix.dirname(path);
  const found = yield* host.stat(parent);
  if ((found?.followed ?? found)?.type === "directory") return;
  throw new Refusal("the destination's directory does not exist", {
    detail: parent,
    hint: "Create it first, with !directory.",
  });
}

export const directoryAsDestination = (path: string): Refusal =>
  new Refusal("the destination is a directory", { detail: path, hint: "Give the file's own name too." });
