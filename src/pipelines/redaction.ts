import { type Diagnostic, KombustionError } from "../diagnostics/diagnostic.js";
import { rewriteEntries, rewriteKeys } from "../documents/rewrite.js";
import { SecretMask } from "../documents/secret-mask.js";
import { child, isContainer, isMapping, type Key, type Mapping, type Value } from "../documents/value.js";

const REDACTED = "<redacted>";

// kubectl keeps a copy of the whole object there, a Secret's data too.
export const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

/** Whether the map under `key` of `holder` has secrets for values, and how they are written. */
function secretEncoding(holder: Value, key: Key): "base64" | "utf8" | undefined {
  if (key === "connectionDetails") return "base64";
  if (child(holder, "kind") !== "Secret") return undefined;
  return key === "data" ? "base64" : key === "stringData" ? "utf8" : undefined;
}

/** Knows the connection details and the Secrets in some messages, so that it can also hide copies of them. */
export class Redactor {
  readonly #secrets = new SecretMask();

  constructor(...messages: readonly Value[]) {
    for (const message of messages) this.learn(message);
  }

  learn(value: Value): void {
    if (!isContainer(value)) return;
    for (const [key, item] of value.entries()) {
      const encoding = isMapping(item) ? secretEncoding(value, key) : undefined;
      if (encoding === undefined) this.learn(item);
      else for (const secret of (item as Mapping).values()) this.#add(secret, encoding);
    }
  }

  readonly mask = this.#secrets.mask;

  redact(value: Value): Value {
    if (typeof value === "string") return this.mask(value);
    if (!isContainer(value)) return value;
    const redacted = rewriteEntries(value, (item, key) => {
      const encoding = isMapping(item) ? secretEncoding(value, key) : undefined;
      if (encoding === undefined) return this.redact(item);
      return rewriteEntries(item as Mapping, () => Buffer.from(REDACTED).toString(encoding));
    });
    return isMapping(redacted) ? rewriteKeys(redacted, this.mask, () => {}) : redacted;
  }

  readonly hideIn = (found: Diagnostic): Diagnostic => ({
    ...found,
    message: this.mask(found.message),
    hint: found.hint && this.mask(found.hint),
  });

  #add(secret: Value, encoding: "base64" | "utf8"): void {
    if (typeof secret !== "string") return;
    this.#secrets.add(Buffer.from(secret, encoding).toString());
    this.#secrets.add(secret);
  }
}

/** `error` with no secret of the request in it. */
export function redactedFailure(error: unknown, request: Mapping): unknown {
  return error instanceof KombustionError
    ? new KombustionError(error.diagnostics.map(new Redactor(request).hideIn))
    : error;
}
