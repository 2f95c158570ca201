export type Base64Method = "default" | "strict" | "urlsafe";

export function encodeBase64(bytes: Buffer, method: Base64Method): string {
  const encoded = bytes.toString("base64");
  if (method === "default") return encoded.replace(/.{1,60}/g, "$&\n");
  return method === "strict" ? encoded : encoded.replaceAll("+", "-").replaceAll("/", "_");
}

/** Undefined if the text is not valid. The default method finds no text invalid. */
export function decodeBase64(text: string, method: Base64Method): Buffer | undefined {
  if (method === "default") return decodeLeniently(text);
  let standard = text;
  if (method === "urlsafe") {
    standard = text.replaceAll("-", "+").replaceAll("_", "/");
    if (!text.endsWith("=")) standard = standard.padEnd(Math.ceil(text.length / 4) * 4, "=");
  }
  const bytes = Buffer.from(standard, "base64");
  return bytes.toString("base64") === standard ? bytes : undefined;
}

/** Skips what is not in the alphabet, and stops at the first = that could be padding. */
function decodeLeniently(text: string): Buffer {
  let digits = "";
  for (const run of text.replace(/[^A-Za-z0-9+/=]+/g, "").split(/=+/)) {
    digits += run;
    if (digits.length % 4 >= 2) break;
  }
  return Buffer.from(digits, "base64");
}
