import { isUtf8 } from "node:buffer";
import { quote } from "../connections/quote.js";

/** Bytes, with one character for each. A file's name or lines need not be UTF-8, and must come back as they were. */
export type ByteText = string;

export const toByteText = (text: string): ByteText => Buffer.from(text).toString("latin1");

export const bytesOf = (text: ByteText): Buffer => Buffer.from(text, "latin1");

/** Text for one line of output. It is quoted if it has a control character. */
export function showBytes(text: ByteText): string {
  const shown = bytesOf(text).toString();
  return /\p{Cc}/u.test(shown) ? JSON.stringify(shown) : shown;
}

/** One shell word that means exactly these bytes. */
export function quoteBytes(text: ByteText): string {
  const bytes = bytesOf(text);
  if (isUtf8(bytes)) return quote(bytes.toString());
  return quote(text).replace(/[\x80-\xff]/g, (byte) => `'"$(printf '\\${byte.charCodeAt(0).toString(8)}')"'`);
}
