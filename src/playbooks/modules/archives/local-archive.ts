import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { pipeline, Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { crc32, createGunzip, createInflateRaw } from "node:zlib";
import type { Content } from "../../connections/host.js";
import { CallError } from "../contract.js";
import { type Archive, checkedArchive, damaged, type Entry, type Format, formatOf, wrongChecksum } from "./entries.js";
import { readTar } from "./tar.js";
import { locateDirectory, orDamaged, readDirectory, TAIL_BYTES, type ZipEntry } from "./zip.js";

const [STORED, DEFLATED] = [0, 8];
const MAX_LINK_BYTES = 4096;
/** A zip file is read from its end, so it is held in memory. */
const MAX_ZIP_BYTES = 2 ** 31;
const VIA_HOST = "Send it with !copy, and use `remote_src: true`.";

const streamOf = (content: Content): Readable => Readable.from(content.chunks());

/** Node.js has no decoder for these formats. */
async function readThrough(program: string, content: Content): Promise<Entry[]> {
  const child = spawn(program, ["-dc"], { stdio: ["pipe", "pipe", "ignore"] });
  await once(child, "spawn").catch(() => {
    throw new CallError(`${program} is needed on this machine, to read the archive`, { hint: "Install it." });
  });
  const exited = once(child, "exit");
  pipeline(streamOf(content), child.stdin, () => {});
  try {
    const entries = await readTar(child.stdout);
    if ((await exited)[0] !== 0) throw damaged();
    return entries;
  } finally {
    child.stdout.destroy();
    child.kill();
  }
}

async function withContent(zip: Buffer, entry: ZipEntry): Promise<Entry> {
  const { type, method, offset, packedSize } = entry;
  if (type === "directory") return entry;
  if (method !== STORED && method !== DEFLATED)
    throw new CallError("the zip file has a rare compression", { hint: VIA_HOST });
  const start = orDamaged(() => offset + 30 + zip.readUInt16LE(offset + 26) + zip.readUInt16LE(offset + 28));
  const packed = zip.subarray(start, start + packedSize);
  const hash = createHash("sha256");
  let [crc, target] = [0, ""];
  for await (const chunk of method === STORED ? [packed] : createInflateRaw().end(packed)) {
    hash.update(chunk);
    if (chunk.length > 0) crc = crc32(chunk, crc);
    if (type === "link") target += chunk.toString("latin1");
    if (target.length > MAX_LINK_BYTES) throw damaged();
  }
  if (crc !== entry.crc) throw damaged();
  return { ...entry, content: type === "link" ? target : hash.digest("hex") };
}

async function readZip(content: Content): Promise<Entry[]> {
  if (content.size > MAX_ZIP_BYTES) throw new CallError("the zip file is over the limit of 2 GB", { hint: VIA_HOST });
  const zip = await buffer(streamOf(content));
  const { offset, size } = locateDirectory(zip.subarray(-TAIL_BYTES));
  if (offset + size > zip.length) throw damaged();
  const entries: Entry[] = [];
  for (const entry of readDirectory(zip.subarray(offset, offset + size), offset))
    entries.push(await withContent(zip, entry));
  return entries;
}

function readEntries(format: Format, content: Content): Promise<Entry[]> {
  if (format === "unzip") return readZip(content);
  if (format === "tar") return readTar(streamOf(content));
  if (format === "gzip") return readTar(pipeline(streamOf(content), createGunzip(), () => {}));
  return readThrough(format, content);
}

async function read(content: Content): Promise<Archive> {
  let format: Format = "tar";
  for await (const chunk of content.chunks()) {
    format = formatOf(Buffer.from(chunk));
    break;
  }
  const entries = await readEntries(format, content).catch((error) => {
    throw String(error.code).startsWith("Z_") ? damaged(error.message) : error;
  });
  return checkedArchive(format, content.sha256, entries);
}

async function checksumOf(content: Content, algorithm: string): Promise<string> {
  if (algorithm === "sha256") return `sha256:${content.sha256}`;
  const hash = createHash(algorithm);
  for await (const chunk of content.chunks()) hash.update(chunk);
  return `${algorithm}:${hash.digest("hex")}`;
}

/** A file is read once in a run, however many hosts it is for. */
const archives = new WeakMap<Content, Promise<Archive>>();

/** Reads an archive on the controller, so that it is sent only to a host that needs it. */
export async function readLocalArchive(content: Content, checksum: string | undefined): Promise<Archive> {
  const found = checksum && (await checksumOf(content, checksum.replace(/:.*/, "")));
  if (found && found !== checksum) throw wrongChecksum(found);
  if (!archives.has(content)) archives.set(content, read(content));
  return archives.get(content) as Promise<Archive>;
}
