import { createHash } from "node:crypto";
import { CallError } from "../contract.js";
import { checkCount, damaged, type Entry, hidesEntries } from "./entries.js";

// The tar package is of no use here: it loses names that are not UTF-8, and accepts an archive with no end.

const BLOCK = 512;
const MAX_HEADER_BYTES = 1024 * 1024;
const TYPES: Readonly<Record<string, Entry["type"]>> = {
  "": "file",
  0: "file",
  1: "hard link",
  2: "link",
  5: "directory",
  7: "file",
};

/** Hands out a stream's bytes in the amounts that are asked for. */
class Reader {
  #rest: Uint8Array = Buffer.alloc(0);

  constructor(private readonly chunks: AsyncIterator<Uint8Array>) {}

  async pass(size: number, use: (bytes: Uint8Array) => void = () => {}): Promise<void> {
    for (let left = size; left > 0; ) {
      if (this.#rest.length === 0) {
        const { done, value } = await this.chunks.next();
        if (done) throw damaged();
        this.#rest = value;
      }
      const bytes = this.#rest.subarray(0, left);
      this.#rest = this.#rest.subarray(bytes.length);
      left -= bytes.length;
      use(bytes);
    }
  }

  async take(size: number): Promise<Buffer> {
    if (size > MAX_HEADER_BYTES) throw damaged();
    const parts: Uint8Array[] = [];
    await this.pass(size, (bytes) => parts.push(bytes));
    return Buffer.concat(parts);
  }

  /** A decompressor checks its data only at the very end. */
  async drain(): Promise<void> {
    while (!(await this.chunks.next()).done);
  }
}

const textAt = (bytes: Buffer, start: number, size: number): string =>
  bytes.toString("latin1", start, start + size).replace(/\0.*/s, "");

/** A number is in octal, or in base 256 if its first bit is set. */
function numberAt(header: Buffer, start: number, size: number): number {
  if (header.readUInt8(start) & 0x80) return header.readUIntBE(start + size - 6, 6);
  return Number.parseInt(textAt(header, start, size).trim() || "0", 8);
}

/** Each record of a pax header is `LENGTH KEY=VALUE`, with a line end. */
function paxRecords(text: string): Record<string, string> {
  const records: Record<string, string> = {};
  for (let rest = text; rest !== ""; ) {
    const length = Number.parseInt(rest, 10);
    const [, key, value = ""] = /^\d+ ([^=]+)=(.*)\n$/s.exec(rest.slice(0, length)) ?? [];
    if (key === undefined) throw damaged();
    records[key] = value;
    rest = rest.slice(length);
  }
  return records;
}

function entryOf(header: Buffer, flag: string, more: Record<string, string>, sha256: string): Entry {
  if (flag === "S" || Object.keys(more).some((key) => key.startsWith("GNU.sparse")))
    throw new CallError("the archive has a sparse file", { hint: "Send it with !copy, and use `remote_src: true`." });
  const prefix = header.toString("latin1", 257, 263) === "ustar\0" ? textAt(header, 345, 155) : "";
  const name = more.path ?? `${prefix && `${prefix}/`}${textAt(header, 0, 100)}`;
  const type = TYPES[flag] === "file" && name.endsWith("/") ? "directory" : (TYPES[flag] ?? "special");
  return {
    name,
    type,
    mode: numberAt(header, 100, 8) & 0o7777,
    content: type === "file" ? sha256 : type === "directory" ? "" : (more.linkpath ?? textAt(header, 157, 100)),
    owner: more.uname || textAt(header, 265, 32) || more.uid || String(numberAt(header, 108, 8)),
    group: more.gname || textAt(header, 297, 32) || more.gid || String(numberAt(header, 116, 8)),
  };
}

/** Reads the ustar, GNU and pax formats. */
export async function readTar(chunks: AsyncIterable<Uint8Array>): Promise<Entry[]> {
  const reader = new Reader(chunks[Symbol.asyncIterator]());
  const entries: Entry[] = [];
  const global: Record<string, string> = {};
  let next: Record<string, string> = {};
  for (;;) {
    const header = await reader.take(BLOCK);
    if (header.every((byte) => byte === 0)) break;
    const sum = header.reduce((total, byte, at) => total + (at >= 148 && at < 156 ? 32 : byte), 0);
    const flag = textAt(header, 156, 1);
    const isExtension = /[xgLK]/.test(flag);
    const size = flag === "1" ? 0 : Number((isExtension ? undefined : next.size) ?? numberAt(header, 124, 12));
    if (sum !== numberAt(header, 148, 8) || !Number.isSafeInteger(size) || size < 0) throw damaged();
    if (isExtension) {
      const data = await reader.take(size);
      if (/[LK]/.test(flag)) next[flag === "L" ? "path" : "linkpath"] = textAt(data, 0, size);
      else Object.assign(flag === "g" ? global : next, paxRecords(data.toString("latin1")));
    } else {
      const hash = createHash("sha256");
      await reader.pass(size, (bytes) => hash.update(bytes));
      const entry = entryOf(header, flag, { ...global, ...next }, hash.digest("hex"));
      if (hidesEntries(entry.type, size)) throw damaged();
      if (flag !== "V") checkCount(entries.push(entry));
      next = {};
    }
    await reader.pass((BLOCK - (size % BLOCK)) % BLOCK);
  }
  await reader.drain();
  return entries;
}
