import type { Place } from "../diagnostics/diagnostic.js";
import { placeOf } from "../documents/spans.js";
import { child, childMapping, type Path, type Value } from "../documents/value.js";
import type { GeneratedTemplate } from "./generated-template.js";
import type { StepChange } from "./pipeline/step-change.js";
import type { PluginResource } from "./plugin-resource.js";

export interface Located {
  readonly place: Place;
  /** The plugin resource that generated the resource, if any. */
  readonly maker: PluginResource | undefined;
  /** The step that added the resource, or that last changed the part at the path. */
  readonly touch?: StepChange | undefined;
}

/** The line that the user wrote for a path in the expanded template. */
export function locate(
  {
    file,
    template,
    makers,
    touches,
  }: Pick<GeneratedTemplate, "file" | "template" | "makers"> & Partial<Pick<GeneratedTemplate, "touches">>,
  path: Path,
): Located {
  const [section, id, ...rest] = path;
  const maker = section === "Resources" ? makers.get(String(id)) : undefined;
  const part = rest.slice(0, rest[0] === "Properties" ? 2 : 1).join(".");
  const steps = section === "Resources" ? touches?.get(String(id)) : undefined;
  const touch = steps?.findLast(({ changed }) => changed === undefined || changed.includes(part));
  if (touch !== undefined) return { place: touch.place, maker, touch };
  const place = maker === undefined ? placeOf(template, path) : placeInPluginResource(maker, String(id), rest);
  return { place: { file, ...place }, maker };
}

/**
 * The place in `Overrides` if they set the path, else the property or attribute of the same name, else the resource.
 */
function placeInPluginResource(maker: PluginResource, id: string, path: Path): Place {
  const renamedFrom = [...childMapping(maker.body, "LogicalIds")].find(([, to]) => to === id)?.[0];
  const telling = path.slice(0, path[0] === "Properties" ? 2 : 1);
  const start = [["Overrides", renamedFrom ?? id], []].find(
    (prefix) => [...prefix, ...telling].reduce<Value | undefined>(child, maker.body) !== undefined,
  );
  return start === undefined || path.length === 0 ? maker.place() : maker.place([...start, ...path]);
}
