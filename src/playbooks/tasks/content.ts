import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import type { Content } from "../connections/host.js";

export function contentOf(data: string | Buffer): Content {
  const bytes = typeof data === "string" ? Buffer.from(data) : data;
  return { size: bytes.length, sha256: createHash("sha256").update(bytes).digest("hex"), chunks: () => [bytes] };
}

/** Streams a file that is too large to cache. If the file changes before it is sent, the host finds a wrong hash. */
export async function streamedContentOf(path: string): Promise<Content> {
  const hash = createHash("sha256");
  let size = 0;
  for await (const chunk of createReadStream(path)) {
    hash.update(chunk);
    size += chunk.length;
  }
  return { size, sha256: hash.digest("hex"), chunks: () => createReadStream(path, { end: size - 1 }) };
}
