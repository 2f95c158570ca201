import { constants, createDecipheriv, type KeyObject, privateDecrypt } from "node:crypto";
import forge from "node-forge";

/** The name and the key size of each cipher, by its object identifier. eyaml itself writes only the first. */
const CIPHERS = new Map<string, [name: string, keyBytes: number]>([
  ["2.16.840.1.101.3.4.1.42", ["aes-256-cbc", 32]],
  ["2.16.840.1.101.3.4.1.22", ["aes-192-cbc", 24]],
  ["2.16.840.1.101.3.4.1.2", ["aes-128-cbc", 16]],
  ["1.2.840.113549.3.7", ["des-ede3-cbc", 24]],
]);

/** The parts of forge's message that its types leave out. */
interface Envelope {
  readonly recipients: readonly { readonly encryptedContent: { readonly content: string } }[];
  readonly encryptedContent: {
    readonly algorithm: string;
    readonly parameter: forge.util.ByteStringBuffer;
    readonly content: forge.util.ByteStringBuffer;
  };
}

const bytes = (binary: string): Buffer => Buffer.from(binary, "latin1");

/**
 * Decrypts PKCS #7 EnvelopedData. forge only parses it: its own RSA is many times slower than Node's, and its AES
 * accepts a wrong padding, and so a damaged message.
 */
export function openEnvelope(der: Buffer, key: KeyObject): Buffer | "wrong-key" | "damaged" {
  try {
    const message = forge.pkcs7.messageFromAsn1(forge.asn1.fromDer(der.toString("latin1")));
    const { recipients, encryptedContent } = message as unknown as Envelope;
    const [cipher, keyBytes] = CIPHERS.get(encryptedContent.algorithm) ?? [];
    if (cipher === undefined) return "damaged";
    const contentKey = recipients
      .map((recipient) => unwrapKey(bytes(recipient.encryptedContent.content), key))
      .find((one) => one?.length === keyBytes);
    if (contentKey === undefined) return "wrong-key";
    const decipher = createDecipheriv(cipher, contentKey, bytes(encryptedContent.parameter.bytes()));
    return Buffer.concat([decipher.update(bytes(encryptedContent.content.bytes())), decipher.final()]);
  } catch {
    return "damaged";
  }
}

/**
 * Removes the PKCS #1 v1.5 padding here. Given a wrong key, Node would answer with random bytes, and some of its
 * versions refuse that padding altogether.
 */
function unwrapKey(wrapped: Buffer, key: KeyObject): Buffer | undefined {
  try {
    const block = privateDecrypt({ key, padding: constants.RSA_NO_PADDING }, wrapped);
    const end = block.indexOf(0, 2);
    return block[0] === 0 && block[1] === 2 && end >= 10 ? block.subarray(end + 1) : undefined;
  } catch {
    // The key is too small for the message.
    return undefined;
  }
}
