import { isUtf8 } from "node:buffer";
import { failure, type Place } from "../../diagnostics/diagnostic.js";
import { rewriteEntries } from "../../documents/rewrite.js";
import { placeOf } from "../../documents/spans.js";
import {
  type Container,
  child,
  isContainer,
  isMapping,
  type Key,
  type Mapping,
  Sensitive,
  type Value,
} from "../../documents/value.js";
import type { Workspace } from "../../host/project.js";
import { isCiphertext } from "./ciphertext.js";
import { privateKeyOf } from "./eyaml-key.js";
import type { ResolvedLevel } from "./locations.js";
import { openEnvelope } from "./pkcs7.js";

const ENCRYPTED = /ENC\[(?:(\w+),)?([A-Za-z0-9+/=\s]+)\]/g;

/**
 * The entry `root` of an eyaml file, in which each text that has an encrypted part is decrypted and Sensitive. What
 * lies beside the part that `path` selects is left as it is, so no key is needed for it.
 */
export function decryptEntry(
  data: Mapping,
  root: string,
  path: readonly string[],
  level: ResolvedLevel,
  workspace: Workspace,
): Value {
  // Aliases can make a small file into a huge tree.
  const done = new Map<Container, Value>();
  function visit(holder: Container, key: Key, [next, ...rest]: readonly string[]): Value {
    const value = child(holder, key) as Value;
    if (typeof value === "string") return decryptText(value, level, workspace, () => placeOf(holder, [key], "value"));
    if (!isContainer(value)) return value;
    // A merge may move the items of a list, and interpolation may rename a key.
    if (next !== undefined && isMapping(value))
      return rewriteEntries(value, (item, at) =>
        at === next || `${at}`.includes("%{") ? visit(value, at, rest) : item,
      );
    if (!done.has(value))
      done.set(
        value,
        rewriteEntries(value, (_, at) => visit(value, at, [])),
      );
    return done.get(value) as Value;
  }
  return visit(data, root, path);
}

function decryptText(text: string, level: ResolvedLevel, workspace: Workspace, place: () => Place): Value {
  const refuse = (message: string, hint: string): Error => failure("eyaml", message, { ...place(), hint });
  const damaged = (): Error =>
    refuse(
      "This encrypted value is damaged, or is not UTF-8 text in eyaml's PKCS7 form.",
      "Encrypt it again with eyaml encrypt. If it is plain text, write ENC%{}[ for its ENC[.",
    );
  if (isCiphertext(text.replace(ENCRYPTED, ""))) throw damaged();
  if (text.search(ENCRYPTED) === -1) return text;
  const plain = text.replace(ENCRYPTED, (_, scheme: string | undefined, base64: string) => {
    if (scheme !== undefined && scheme.toUpperCase() !== "PKCS7") {
      throw refuse(
        `This value is encrypted with ${scheme}, and only PKCS7 can be read.`,
        "Encrypt it again with eyaml encrypt -n pkcs7.",
      );
    }
    const { key, origin, decrypted } = privateKeyOf(level, workspace);
    if (decrypted.has(base64)) return decrypted.get(base64) as string;
    const opened = openEnvelope(Buffer.from(base64, "base64"), key);
    if (opened === "wrong-key") {
      throw refuse(
        `The private key in ${origin} does not decrypt this value.`,
        "Use the key of the pair that it was encrypted for, or encrypt it again.",
      );
    }
    // Nothing in the message is authenticated, but a damaged block is hardly ever valid UTF-8.
    if (opened === "damaged" || !isUtf8(opened)) throw damaged();
    decrypted.set(base64, opened.toString());
    return opened.toString();
  });
  // Puppet drops one line end, which is usually that of a YAML block.
  return new Sensitive(plain.replace(/(\r\n|\n|\r)$/, ""));
}
