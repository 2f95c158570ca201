import { withoutAddressPasswords } from "../diagnostics/address-passwords.js";
import { rewriteEntries } from "./rewrite.js";
import { Deferred, isContainer, mapping, Sensitive, type Value } from "./value.js";
import { valueStats } from "./value-stats.js";

export const REDACTED = "Sensitive [value redacted]";

/** `value` with each Sensitive in it replaced by its content. A Deferred keeps its arguments as they are. */
export function revealed(value: Value): Value {
  if (value instanceof Sensitive) return revealed(value.unwrap());
  return isContainer(value) && valueStats(value).sensitive ? rewriteEntries(value, revealed) : value;
}

/** `value` with the password in each of its addresses blanked out. With no password, `value` itself is returned. */
export function withMaskedAddresses(value: Value): Value {
  if (typeof value === "string") return withoutAddressPasswords(value);
  return isContainer(value) ? rewriteEntries(value, withMaskedAddresses) : value;
}

/** Plain data that is safe to show. A Deferred becomes `Fn::Deferred`, as in a document. */
export function redacted(value: Value): Value {
  if (value instanceof Sensitive) return REDACTED;
  if (value instanceof Deferred) return mapping({ "Fn::Deferred": [value.name, ...value.args.map(redacted)] });
  return isContainer(value) ? rewriteEntries(value, redacted) : value;
}
