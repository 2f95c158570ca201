import { gunzipSync } from "node:zlib";
import { errorCode } from "../../diagnostics/system-error.js";
import { PACKAGE_LIMITS } from "../packages/limits.js";

/** Whether the bytes are only the start of a .tgz. Any other fault is found when the archive is opened. */
export function isTruncatedArchive(bytes: Buffer): boolean {
  if (!Buffer.of(0x1f, 0x8b).subarray(0, bytes.length).equals(bytes.subarray(0, 2))) return false;
  try {
    gunzipSync(bytes, { maxOutputLength: PACKAGE_LIMITS.unpackedBytes });
    return bytes.length === 0;
  } catch (error) {
    return errorCode(error) === "Z_BUF_ERROR";
  }
}

/** Whether the bytes start as a JSON map or list does, and are not a whole one. */
export function isTruncatedJson(bytes: Buffer): boolean {
  const text = bytes.toString();
  try {
    JSON.parse(text);
    return false;
  } catch {
    return /^\s*([{[]|$)/.test(text);
  }
}
