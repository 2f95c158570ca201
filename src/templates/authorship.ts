import { childMapping, type Value } from "../documents/value.js";
import { asLoop } from "./for-each.js";
import type { GeneratedTemplate, Provenance } from "./generated-template.js";

/** Where a resource of the expanded template came from. `written` is only the user's own text for it. */
export function authorshipOf(
  { written, pluginResources, provenance }: GeneratedTemplate,
  id: string,
): Provenance & { written: Value } {
  const resources = childMapping(written, "Resources");
  const pluginResource = pluginResources.get(id);
  const name = pluginResource?.name ?? id;
  // A resource that is not in the written template by name came out of a loop.
  const keys = resources.has(name)
    ? [name]
    : [...resources].flatMap(([key, value]) =>
        asLoop(key, value) || (provenance.has(key) && key.startsWith("Fn::")) ? [key] : [],
      );
  const known = keys.map((key) => provenance.get(key));
  const computedBy = known.find((one) => one?.computedBy)?.computedBy;
  const own =
    pluginResource !== undefined && computedBy === undefined
      ? [pluginResource.body]
      : keys.map((key) => resources.get(key) ?? null);
  return { file: known.find((one) => one?.file)?.file, computedBy, written: own };
}
