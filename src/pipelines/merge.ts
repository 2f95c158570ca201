import { withEntry } from "../documents/rewrite.js";
import { child, childMapping, isMapping, type Mapping, mapping, type Value } from "../documents/value.js";
import { pick } from "./step.js";

const TIME_TO_LIVE = "60s";

/** The API server sets these, and refuses or misreads an apply that has them. */
export const SERVER_OWNED = ["managedFields", "creationTimestamp", "generation", "resourceVersion", "uid"];

/**
 * The whole response, from what a script or a plugin returned. Its composite and each of its resources replace the
 * earlier one whole, and its context does so key by key. Nothing can be removed.
 */
export function mergeResponse(request: Mapping, returned: Mapping): Mapping {
  const [earlier, own] = [childMapping(request, "desired"), childMapping(returned, "desired")];
  const observed = childMapping(request.get("observed"), "resources");
  const resources = new Map(childMapping(earlier, "resources"));
  for (const [name, entry] of childMapping(own, "resources"))
    resources.set(name, observed.has(name) ? carriedForward(entry as Mapping) : entry);
  const desired = mapping({
    composite: own.get("composite") ?? earlier.get("composite"),
    resources: resources.size === 0 ? undefined : resources,
  });
  const context = new Map([...childMapping(request, "context"), ...childMapping(returned, "context")]);
  return new Map<string, Value>([
    ...mapping({
      meta: mapping({ tag: child(request.get("meta"), "tag"), ttl: TIME_TO_LIVE }),
      desired: request.has("desired") || returned.has("desired") ? desired : undefined,
      context: request.has("context") || returned.has("context") ? context : undefined,
    }),
    ...pick(returned, ["results", "conditions", "requirements", "output"]),
  ]);
}

/** Removes the server's own metadata, since a step may keep a resource alive by returning it as it was observed. */
function carriedForward(entry: Mapping): Mapping {
  const resource = childMapping(entry, "resource");
  const metadata = resource.get("metadata");
  if (!isMapping(metadata) || !SERVER_OWNED.some((key) => metadata.has(key))) return entry;
  const kept = new Map([...metadata].filter(([key]) => !SERVER_OWNED.includes(key)));
  return withEntry(entry, "resource", withEntry(resource, "metadata", kept));
}
