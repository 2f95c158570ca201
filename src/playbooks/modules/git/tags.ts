import type { Asking } from "../../../plugin-api/asks.js";
import type { Difference } from "../differences.js";
import type { Clone, CloneState } from "./clone.js";
import type { GitTag } from "./remote.js";

const MAX_SHOWN = 10;

/** The repository's tags on the history of `commit` that the clone lacks, or has elsewhere. */
export function* tagsToFetch(
  clone: Clone,
  state: CloneState,
  tags: readonly GitTag[],
  commit: string,
): Asking<GitTag[]> {
  const differing = tags.filter(({ name, object }) => state.tags.get(name) !== object);
  const reached = yield* clone.withinHistory(
    commit,
    differing.map(({ target }) => target),
  );
  return differing.filter(({ target }) => reached.has(target));
}

export function tagDifferences(state: CloneState, tags: readonly GitTag[]): Difference[] {
  if (tags.length === 0) return [];
  const names = tags.slice(0, MAX_SHOWN).map(({ name }) => `${name} (${state.tags.has(name) ? "moved" : "new"})`);
  const more = tags.length > MAX_SHOWN ? `, and ${tags.length - MAX_SHOWN} more` : "";
  return [{ field: "tags", diff: `tags: ${names.join(", ")}${more}` }];
}
