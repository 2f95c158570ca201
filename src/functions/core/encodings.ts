import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { CallError } from "../call-error.js";
import type { CoreFunction } from "../frame.js";
import { type Base64Method, decodeBase64, encodeBase64 } from "../ruby/base64.js";
import { type CoreFunctions, optional, required } from "./declare.js";
import { undefAsText } from "./undef.js";

const TEXT = required("text", "Optional[String]");

function base64(action: "encode" | "decode", text: string | null, method: Base64Method = "default"): string {
  if (action === "encode") return encodeBase64(Buffer.from(undefAsText(text)), method);
  const bytes = decodeBase64(undefAsText(text), method);
  if (bytes === undefined) {
    throw new CallError("the text is not valid Base64", { hint: "Check its padding, and that it has no white space." });
  }
  if (!isUtf8(bytes))
    throw new CallError("the decoded bytes are not UTF-8 text", { hint: "Keep binary data encoded." });
  return bytes.toString();
}

function digest(algorithm: string): CoreFunction["dispatch"] {
  const run = (text: string | null): string => createHash(algorithm).update(undefAsText(text)).digest("hex");
  return [{ params: [TEXT], returns: "String", run }];
}

export const ENCODING_FUNCTIONS: CoreFunctions = {
  base64: {
    description:
      "Encodes or decodes Base64. The default method ends each line of up to 60 characters with a line break and skips what it cannot decode, strict does neither, and urlsafe is strict with - and _ for + and /: base64(encode, hi, strict) gives aGk=.",
    dispatch: [
      {
        params: [
          required("action", "Enum[encode, decode]"),
          TEXT,
          optional("method", "Enum['default', strict, urlsafe]"),
        ],
        returns: "String",
        run: base64,
      },
    ],
  },

  md5: {
    description: "Gives the MD5 digest of text as UTF-8, in 32 hexadecimal digits: md5(abc) gives 90015098….",
    dispatch: digest("md5"),
  },

  sha1: {
    description: "Gives the SHA-1 digest of text as UTF-8, in 40 hexadecimal digits: sha1(abc) gives a9993e36….",
    dispatch: digest("sha1"),
  },

  sha256: {
    description: "Gives the SHA-256 digest of text as UTF-8, in 64 hexadecimal digits: sha256(abc) gives ba7816bf….",
    dispatch: digest("sha256"),
  },
};
