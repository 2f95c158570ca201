import { CallError } from "../contract.js";
import { checkCount, damaged, type Entry } from "./entries.js";

/** The end of a zip file holds its last records and a comment of up to 64 KB. */
export const TAIL_BYTES = 66_000;

const IN_ZIP64 = 0xffffffff;
const [FAT, UNIX, HPFS, NTFS, MACOS] = [0, 3, 6, 11, 19];
const TYPES: Readonly<Record<number, Entry["type"]>> = { 0: "file", 4: "directory", 8: "file", 10: "link" };

/** An entry of the central directory. Its `content` is still empty. */
export interface ZipEntry extends Entry {
  readonly method: number;
  readonly crc: number;
  readonly packedSize: number;
  /** Where its local header is. */
  readonly offset: number;
}

/** A record that is cut short makes Buffer throw. */
export function orDamaged<Result>(read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    throw error instanceof RangeError ? damaged() : error;
  }
}

/** Where the central directory is, by the file's last bytes. */
export function locateDirectory(tail: Buffer): { offset: number; size: number } {
  const end = tail.lastIndexOf("PK\x05\x06");
  if (end === -1) throw damaged();
  return orDamaged(() => {
    if (end < 20 || tail.toString("latin1", end - 20, end - 16) !== "PK\x06\x07")
      return { size: tail.readUInt32LE(end + 12), offset: tail.readUInt32LE(end + 16) };
    const record = tail.subarray(tail.lastIndexOf("PK\x06\x06", end));
    checkCount(Number(record.readBigUInt64LE(32)));
    return { size: Number(record.readBigUInt64LE(40)), offset: Number(record.readBigUInt64LE(48)) };
  });
}

function extraField(extra: Buffer, id: number): Buffer | undefined {
  for (let at = 0; at + 4 <= extra.length; at += 4 + extra.readUInt16LE(at + 2))
    if (extra.readUInt16LE(at) === id) return extra.subarray(at + 4, at + 4 + extra.readUInt16LE(at + 2));
  return undefined;
}

function readEntry(record: Buffer, place: number): { entry: ZipEntry; length: number } {
  if (record.readUInt32LE(0) !== 0x02014b50) throw damaged();
  if (record.readUInt16LE(8) & 1)
    throw new CallError("the archive is encrypted", { hint: "Give one with no password." });
  const nameEnd = 46 + record.readUInt16LE(28);
  const extraEnd = nameEnd + record.readUInt16LE(30);
  const extra = record.subarray(nameEnd, extraEnd);
  const system = record.readUInt8(5);
  // unzip prefers the name in Info-ZIP's Unicode field, and takes a backslash from Windows for a slash.
  const spelled = extraField(extra, 0x7075)?.toString("latin1", 5) || record.toString("latin1", 46, nameEnd);
  const name = system === FAT && !spelled.includes("/") ? spelled.replaceAll("\\", "/") : spelled;
  const bits = system === UNIX || system === MACOS ? record.readUInt16LE(40) : 0;
  const type = name.endsWith("/") ? "directory" : (TYPES[bits >> 12] ?? "special");
  const large = extraField(extra, 1) ?? Buffer.alloc(0);
  let used = 0;
  const [, packedSize = 0, offset = 0] = [24, 20, 42]
    .map((at) => record.readUInt32LE(at))
    .map((value) => (value === IN_ZIP64 ? Number(large.readBigUInt64LE(8 * used++)) : value));
  const mode = bits & 0o7777 || (type === "directory" ? 0o755 : 0o644);
  const [method, crc] = [record.readUInt16LE(10), record.readUInt32LE(16)];
  const dosMark = [FAT, HPFS, NTFS].includes(system) && /[\x80-\xff]/.test(name) ? place + 5 : undefined;
  return {
    entry: {
      name,
      type,
      mode,
      content: "",
      dosMark,
      unpackedName: dosMark === undefined || spelled === name ? undefined : spelled,
      method,
      crc,
      packedSize,
      offset,
    },
    length: extraEnd + record.readUInt16LE(32),
  };
}

/** `offset` is where the directory starts in the file. */
export function readDirectory(directory: Buffer, offset: number): ZipEntry[] {
  const entries: ZipEntry[] = [];
  for (let at = 0; at < directory.length; ) {
    const { entry, length } = orDamaged(() => readEntry(directory.subarray(at), offset + at));
    checkCount(entries.push(entry));
    at += length;
  }
  return entries;
}
