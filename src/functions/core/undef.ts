import type { Value } from "../../documents/value.js";

/** Puppet hands an undef argument to its older functions, which most of stdlib's are, as empty text. */
export function undefAsText<Given extends Value | undefined>(argument: Given | null): Given | "" {
  return argument === null ? "" : argument;
}
