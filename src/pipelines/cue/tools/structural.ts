import { withEntry } from "../../../documents/rewrite.js";
import { childMapping, isMapping, type Mapping, sameValue, type Value } from "../../../documents/value.js";
import { withSubschemas } from "./expand-schemas.js";

const CHOICES = ["oneOf", "anyOf"];
const ELEMENTS = ["items", "additionalProperties"];
const OUTLINE = ["type", "description", "nullable"];
const NOT_IN_A_CHOICE = [...OUTLINE, "default", "additionalProperties"];
const SHAPES = ["properties", "additionalProperties", "allOf", "enum", ...CHOICES];

/** An expanded schema in the form that Kubernetes calls structural: each field has its type outside any `oneOf`. */
export function structural(schema: Mapping): Mapping {
  return markOpen(hoisted(schema));
}

function hoisted(schema: Mapping): Mapping {
  const outline = choicesOf(schema).length > 0 ? outlineOf([schema]) : undefined;
  if (outline === undefined) return withSubschemas(schema, hoisted);
  const bare = CHOICES.filter((key) => schema.has(key)).reduce(
    (kept, key) => withEntry(kept, key, (schema.get(key) as Mapping[]).map(checksOf)),
    schema,
  );
  return withSubschemas(filledIn(bare, outline), hoisted);
}

const choicesOf = (schema: Mapping): Mapping[] => CHOICES.flatMap((key) => (schema.get(key) ?? []) as Mapping[]);

const withChoices = (schema: Mapping): Mapping[] => [schema, ...choicesOf(schema).flatMap(withChoices)];

/**
 * The fields and types that any of the alternatives may have. Undefined if they disagree on a type, as `int | string`
 * does.
 */
function outlineOf(alternatives: readonly Mapping[]): Mapping | undefined {
  const schemas = alternatives.flatMap(withChoices);
  const under = (key: string): Value[] =>
    schemas.flatMap((schema) => (schema.has(key) ? [schema.get(key) ?? null] : []));
  if (new Set(under("type")).size > 1) return undefined;
  const outline: Mapping = new Map(
    OUTLINE.flatMap((key) =>
      under(key)
        .slice(0, 1)
        .map((value) => [key, value] as const),
    ),
  );
  for (const key of ELEMENTS.filter((one) => under(one).some(isMapping))) {
    const element = outlineOf(under(key).filter(isMapping));
    if (element === undefined) return undefined;
    outline.set(key, element);
  }
  const lists = under("properties").filter(isMapping);
  const properties: Mapping = new Map();
  for (const name of new Set(lists.flatMap((list) => [...list.keys()]))) {
    const property = outlineOf(lists.map((list) => childMapping(list, name)));
    if (property === undefined) return undefined;
    properties.set(name, property);
  }
  return properties.size > 0 ? outline.set("properties", properties) : outline;
}

function checksOf(schema: Mapping): Mapping {
  return withSubschemas(new Map([...schema].filter(([key]) => !NOT_IN_A_CHOICE.includes(key))), checksOf);
}

function filledIn(own: Mapping, outline: Mapping): Mapping {
  const filled = new Map(own);
  for (const [key, value] of outline) {
    const earlier = own.get(key);
    filled.set(key, isMapping(earlier) && isMapping(value) ? filledIn(earlier, value) : (earlier ?? value));
  }
  return filled;
}

/** cue gives `{...}` only a type, and Kubernetes would prune all that is in it. */
function markOpen(schema: Mapping): Mapping {
  const marked = withSubschemas(schema, markOpen);
  const isBare = marked.get("type") === "object" && !SHAPES.some((key) => marked.has(key));
  const takesAnything = isBare || sameValue(marked.get("additionalProperties"), new Map());
  if (!takesAnything) return marked;
  return withEntry(withEntry(marked, "additionalProperties", undefined), "x-kubernetes-preserve-unknown-fields", true);
}
