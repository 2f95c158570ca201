import { failure } from "../diagnostics/diagnostic.js";
import { withEntry } from "../documents/rewrite.js";
import { child, childMapping, type Mapping, mapping, sameValue, type Value } from "../documents/value.js";
import { isFatal, type StepFunction, type StepOptions } from "./step.js";

const MOST_REPEATS = 5;

/** Each kind of requirement, with the field of the request that answers it. */
const ANSWERED_IN = { extraResources: "extraResources", resources: "requiredResources" };

/** Reruns a step with the resources that it requires out of `available`, until its requirements stop changing. */
export async function runWithRequirements(
  step: StepFunction,
  first: Mapping,
  available: readonly Mapping[],
  options: StepOptions,
): Promise<Mapping> {
  let request = first;
  let earlier: Mapping = new Map();
  for (let repeats = 0; repeats <= MOST_REPEATS; repeats++) {
    const response = await step(request, options);
    const required = childMapping(response, "requirements");
    if (isFatal(response) || sameValue(required, earlier)) return response;
    earlier = required;
    request = withEntry(first, "context", response.get("context"));
    for (const [kind, field] of Object.entries(ANSWERED_IN)) {
      const found = new Map([...childMapping(first, field), ...fetchAll(childMapping(required, kind), available)]);
      if (found.size > 0) request = withEntry(request, field, found);
    }
    // There is no cluster to ask for a schema. An empty entry is how Crossplane says that it found none.
    const schemas = new Map(Array.from(childMapping(required, "schemas").keys(), (name) => [name, new Map()]));
    if (schemas.size > 0) request = withEntry(request, "requiredSchemas", schemas);
  }
  throw failure(
    "unsettled",
    `The step's requirements were still changing after it had been repeated ${MOST_REPEATS} times.`,
    {
      hint: "A step must return the same requirements once it has what it needs.",
    },
  );
}

/** The ResourceSelectors of a response, under either spelling. */
export function selectorsOf(response: Mapping): Mapping {
  return new Map(Object.keys(ANSWERED_IN).flatMap((kind) => [...childMapping(response.get("requirements"), kind)]));
}

/** The Resources for each ResourceSelector. A selector that matches nothing still has an entry. */
export function fetchAll(selectors: Mapping, available: readonly Mapping[]): Mapping {
  return new Map(
    Array.from(selectors, ([name, selector]) => {
      const items = available
        .filter((resource) => selects(selector as Mapping, resource))
        .map((resource) => mapping({ resource }));
      return [name, mapping({ items: items.length > 0 ? items : undefined })];
    }),
  );
}

function selects(selector: Mapping, resource: Mapping): boolean {
  const metadata = childMapping(resource, "metadata");
  const namespace = (holder: Mapping): Value => holder.get("namespace") ?? "";
  if (["apiVersion", "kind"].some((key) => selector.get(key) !== resource.get(key))) return false;
  if (selector.has("matchName"))
    return selector.get("matchName") === metadata.get("name") && namespace(selector) === namespace(metadata);
  const labels = [...childMapping(selector.get("matchLabels"), "labels")];
  return (
    ["", namespace(metadata)].includes(namespace(selector)) &&
    labels.every(([key, value]) => child(metadata.get("labels"), key) === value)
  );
}
