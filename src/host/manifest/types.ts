import type { Place } from "../../diagnostics/diagnostic.js";
import type { Report } from "../../diagnostics/report.js";
import { placeOf } from "../../documents/spans.js";
import { childMapping, type Value } from "../../documents/value.js";

/** An entry of `Types`. Its expression is parsed when an alias is first needed. */
export interface ManifestType {
  readonly name: string;
  readonly type: string;
  readonly place: Place;
}

/** A name with no prefix is refused at once, since a type such as `String` is used without reading the aliases. */
export function readTypes(manifest: Value, written: Value, report: Report): ManifestType[] {
  return Array.from(childMapping(manifest, "Types"), ([name, type]) => {
    const place = placeOf(written, ["Types", name]);
    if (!name.includes("::")) {
      const hint = `Names with no prefix are kept for the built-in types. Write it as Acme::${name}.`;
      report.error("type-alias", `${name} cannot name a type alias.`, { ...place, hint });
    }
    return { name, type: type as string, place };
  });
}
