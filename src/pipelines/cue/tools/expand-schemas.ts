import { failure } from "../../../diagnostics/diagnostic.js";
import { DOCUMENT_LIMITS } from "../../../documents/limits.js";
import { rewriteEntries } from "../../../documents/rewrite.js";
import { childMapping, isMapping, type Mapping, sameValue, type Value } from "../../../documents/value.js";

const PREFIX = "#/components/schemas/";
const ONE_SCHEMA = ["items", "additionalProperties", "not"];
const MANY_SCHEMAS = ["properties", "allOf", "anyOf", "oneOf"];
const ANNOTATIONS = ["description", "default"];

/** The schemas with no `$ref` left, which Kubernetes would refuse. */
export function expandSchemas(schemas: Mapping): Mapping {
  let count = 0;

  function named(name: string, trail: readonly string[]): Mapping {
    if (trail.includes(name)) {
      const circle = [...trail.slice(trail.indexOf(name)), name].map((one) => `#${one}`).join(" -> ");
      throw failure("recursive-schema", `#${name} contains itself (${circle}), so it cannot be expanded.`, {
        hint: "A Kubernetes schema cannot be recursive. Write out a fixed number of levels, or end with {...}.",
      });
    }
    const schema = schemas.get(name);
    if (isMapping(schema)) return expand(schema, [...trail, name]);
    throw failure("unknown-schema", `#${trail.at(-1)} refers to ${name}, for which cue gave no schema.`, {
      hint: "Make that a definition at the top of the package.",
    });
  }

  function expand(schema: Mapping, trail: readonly string[]): Mapping {
    if (++count > DOCUMENT_LIMITS.nodes) {
      throw failure("schema-too-large", `#${trail[0]} takes the output past ${DOCUMENT_LIMITS.nodes} schemas.`, {
        hint: "Each use of a definition is a copy. Use fewer, or end some with {...}.",
      });
    }
    const own = withSubschemas(schema, (inner) => expand(inner, trail));
    const parts = (own.get("allOf") ?? []) as Mapping[];
    const reference = own.get("$ref");
    const target =
      typeof reference === "string" ? [named(decodeURIComponent(reference.replace(PREFIX, "")), trail)] : [];
    const rest = new Map([...own].filter(([key]) => key !== "$ref" && key !== "allOf"));
    return [...target, ...parts].reduce(joined, rest);
  }

  return rewriteEntries(schemas, (_schema, name) => named(String(name), []));
}

/** Only some keywords hold schemas: a property may be called `$ref`, and a default may hold anything. */
export function withSubschemas(schema: Mapping, rewrite: (inner: Mapping) => Mapping): Mapping {
  const one = (value: Value): Value => (isMapping(value) ? rewrite(value) : value);
  return rewriteEntries(schema, (value, key) => {
    if (MANY_SCHEMAS.includes(String(key))) return rewriteEntries(value as Mapping | Value[], one);
    return ONE_SCHEMA.includes(String(key)) ? one(value) : value;
  });
}

/**
 * Combines two schemas into one that requires both. Kubernetes allows no type or description under `allOf`, so only
 * conflicts stay there.
 */
function joined(first: Mapping, second: Mapping): Mapping {
  const both = new Map(first);
  const clashes: Mapping = new Map();
  for (const [key, value] of second) {
    const earlier = both.get(key);
    if (earlier === undefined) both.set(key, value);
    else if (ANNOTATIONS.includes(key) || sameValue(earlier, value)) continue;
    else if (key === "required" || key === "allOf")
      both.set(key, [...new Set([...(earlier as Value[]), ...(value as Value[])])]);
    else if (key === "properties") both.set(key, joinedProperties(earlier as Mapping, value as Mapping));
    else if (key !== "not" && isMapping(earlier) && isMapping(value)) both.set(key, joined(earlier, value));
    else clashes.set(key, value);
  }
  if (clashes.size > 0) both.set("allOf", [...((both.get("allOf") ?? []) as Value[]), clashes]);
  return both;
}

function joinedProperties(first: Mapping, second: Mapping): Mapping {
  const names = new Set([...first.keys(), ...second.keys()]);
  return new Map(Array.from(names, (name) => [name, joined(childMapping(first, name), childMapping(second, name))]));
}
