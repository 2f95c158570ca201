import { gunzipSync } from "node:zlib";
import { Parser } from "tar/parse";
import type { ReadEntry } from "tar/read-entry";
import { failure, KombustionError } from "../../diagnostics/diagnostic.js";
import { errorCode, errorMessage } from "../../diagnostics/system-error.js";
import { MEGABYTE } from "../../documents/limits.js";
import { PACKAGE_LIMITS } from "./limits.js";
import type { PackageFiles } from "./role-files.js";

const FILE_TYPES = ["File", "OldFile", "ContiguousFile"];
const COMPRESSED = /^(1f8b|28b52ffd)/;

/** An archive's files by path, without the leading `package/`. They stay in memory: nothing is ever written to disk. */
export function unpack(archive: Uint8Array, name: string): PackageFiles {
  const refuse = (reason: string, code = "bad-package"): KombustionError =>
    failure(code, `${name} is refused: ${reason}.`, { hint: "Its author can make one with kombustion plugin pack." });
  const chunks = new Map<string, { parts: Buffer[]; mode: number }>();
  let entries = 0;

  function take(entry: ReadEntry): void {
    if (++entries > PACKAGE_LIMITS.entries) {
      const limit = PACKAGE_LIMITS.entries.toLocaleString("en");
      throw refuse(`it has more than the limit of ${limit} entries`, "package-too-large");
    }
    const parts = entry.path.split(/[/\\]/).filter((part) => part !== "" && part !== ".");
    if (/^([/\\]|[A-Za-z]:)/.test(entry.path) || parts.includes("..")) {
      throw refuse(`the path ${entry.path} leads outside the package`);
    }
    if (entry.type === "Directory") return void entry.resume();
    if (!FILE_TYPES.includes(entry.type)) throw refuse(`${entry.path} is a link or special file (${entry.type})`);
    const path = parts.slice(1).join("/");
    // Tools differ on which of two entries wins, so a reviewer might read one while the other runs.
    if (path !== "" && chunks.has(path)) throw refuse(`it holds ${path} twice`);
    const content: Buffer[] = [];
    // Only the executable bit counts, so that no archive can ask for a setuid or world-writable file.
    chunks.set(path, { parts: content, mode: (entry.mode ?? 0) & 0o100 ? 0o755 : 0o644 });
    entry.on("data", (chunk) => content.push(chunk));
  }

  if (/^\s*</.test(Buffer.from(archive.subarray(0, 64)).toString())) {
    throw failure("bad-package", `${name} is a web page, not an archive.`, {
      hint: "Check the address, and whether it needs a login.",
    });
  }
  try {
    const tar = gunzipSync(archive, { maxOutputLength: PACKAGE_LIMITS.unpackedBytes });
    // The parser would inflate a second layer by itself, past the limit.
    if (COMPRESSED.test(tar.toString("hex", 0, 4))) throw refuse("it is compressed twice");
    const parser = new Parser({ strict: true, onReadEntry: take });
    parser.on("ignoredEntry", take).on("error", (error) => {
      throw error;
    });
    parser.end(tar);
  } catch (error) {
    if (error instanceof KombustionError) throw error;
    if (errorCode(error) !== "ERR_BUFFER_TOO_LARGE") throw refuse(`it is not a whole .tgz (${errorMessage(error)})`);
    const limit = PACKAGE_LIMITS.unpackedBytes / MEGABYTE;
    throw refuse(`unpacked, it is larger than the limit of ${limit} MB`, "package-too-large");
  }
  return new Map(
    Array.from(chunks, ([path, { parts, mode }]) => [
      path,
      { bytes: parts.length === 1 ? (parts[0] as Buffer) : Buffer.concat(parts), mode },
    ]),
  );
}
