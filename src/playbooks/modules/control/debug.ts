import { rewriteEntries } from "../../../documents/rewrite.js";
import { REDACTED, redacted } from "../../../documents/secrets.js";
import { isContainer, isNumeric, scalarText, type Value } from "../../../documents/value.js";
import { writeYaml } from "../../../documents/write-yaml.js";
import { LazyMap } from "../../handlebars/lazy-map.js";
import { KnownAtApply, UNKNOWN } from "../../variables/pending.js";
import type { VariableScope } from "../../variables/scope.js";
import { builtIn, flag } from "../contract.js";

const NOT_KNOWN = "(known at apply)";

export const debug = builtIn({
  description: "Prints variables as YAML, with no secret.",
  isHostless: true,
  properties: {
    type: "object",
    additionalProperties: false,
    properties: {
      vars: { type: "array", items: { type: "string" }, description: "Their names. All of them if not given." },
      explain: flag("Also say where each was defined, from the lowest precedence to the highest.", false),
    },
  },
  async prepare({ vars, explain }, { scope, mask }) {
    const entries: string[] = [];
    for (const name of vars ?? [...scope.names()].sort()) {
      if (name === "item" || !scope.has(name)) continue;
      if (explain) entries.push(...scope.definitions(name).map(({ origin }) => `# ${origin()}\n`));
      entries.push(writeYaml(new Map([[name, withMaskedValues(await shownValue(scope, name), mask)]])));
    }
    return { message: entries.join("").trimEnd() || "{}" };
  },
  query: () => ({ need: "passive" }),
  passive: ({ message }) => ({ message }),
});

/** Masks only the values. The run's mask skips a `!debug` message, so that no key is altered. */
function withMaskedValues(value: Value, mask: (text: string) => string): Value {
  if (isContainer(value)) return rewriteEntries(value, (inner) => withMaskedValues(inner, mask));
  if (value === REDACTED || value === NOT_KNOWN || (typeof value !== "string" && !isNumeric(value))) return value;
  const text = scalarText(value);
  return mask(text) === text ? value : mask(text);
}

async function shownValue(scope: VariableScope, name: string): Promise<Value> {
  const marked = (value: Value): Value =>
    value === UNKNOWN ? NOT_KNOWN : isContainer(value) ? rewriteEntries(value, marked) : value;
  try {
    const value = await scope.read(name);
    return redacted(marked(value instanceof LazyMap ? ((await value.shown?.()) ?? null) : value));
  } catch (error) {
    if (error instanceof KnownAtApply) return NOT_KNOWN;
    throw error;
  }
}
