import type { Scalar, Value } from "./value.js";

/** What plain scalars and tags mean in one family of documents. */
export interface Dialect {
  /** The value of an unquoted scalar. `warn` takes a code, a message and a hint. */
  scalar(text: string, warn: (code: string, message: string, hint: string) => void): Scalar;
  /** The value of a node with a local tag such as `!Ref`. A tagged scalar arrives as text. Undefined refuses the tag. */
  tagged(tag: string, content: Value): Value | undefined;
}
