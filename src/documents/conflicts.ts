import type { Place } from "../diagnostics/diagnostic.js";
import type { SourceText } from "../diagnostics/source-text.js";

/** Where git's conflict markers start, if the text has them. */
export function conflictPlace(source: SourceText): Place | undefined {
  const offset = source.text.includes("<<<<<<< ") ? source.text.search(/^<{7} /m) : -1;
  return offset === -1 ? undefined : source.placeAt(offset);
}
