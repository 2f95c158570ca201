// yaml-language-server drops a tag and checks what follows it. To a schema, `!Ref Size` is the text Size, and
// `!If [Big, 2, 1]` a list. So an intrinsic, call or placeholder is recognised by its shape, and a doubtful one passes.
import type { EditorSchema } from "./editor-schema.js";

// An intrinsic's long form, a merge key (whose value may be a call), or a key with a placeholder or a loop's variable
// in it.
const COMPUTED_KEY = "^(Ref$|Fn::|<<$)|\\{";

// Unquoted, `{{ .Name }}` is a map whose key is a map.
const PLAIN_KEY: EditorSchema = {
  type: ["string", "number", "boolean", "null"],
  not: { type: "string", pattern: COMPUTED_KEY },
};

const TRANSFORM_ARGUMENT: EditorSchema = { required: ["Name", "Parameters"], maxProperties: 2 };

const PLAIN_MAP: EditorSchema = { type: "object", propertyNames: PLAIN_KEY, not: TRANSFORM_ARGUMENT };

// No function's first argument is a plain map, or empty, as an item is before it has been typed.
const PLAIN_LIST: EditorSchema = { type: "array", items: [{ anyOf: [PLAIN_MAP, { type: "null" }] }] };

/** Written as a negation, so that when nothing fits the server reports the faults of the value's own schema. */
export const STAND_IN: EditorSchema = {
  not: { anyOf: [{ type: ["number", "boolean", "null"] }, PLAIN_MAP, PLAIN_LIST] },
};
