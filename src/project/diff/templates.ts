import { rewriteEntries, withEntry } from "../../documents/rewrite.js";
import { child, childMapping, isMapping, type Mapping, mapping, Sensitive, type Value } from "../../documents/value.js";
import type { Prepared } from "../../stacks/prepared.js";
import type { GeneratedTemplate } from "../../templates/generate.js";
import { isNoEcho } from "../../templates/template.js";
import { accessDiff } from "./access.js";
import { changedInputs, type Given, givenToChild } from "./inputs.js";
import type { AccessDiff, Pair, ResourceDiff, SectionDiff, TemplateDiff } from "./model.js";
import { originOf, resourcesOf, typeOf } from "./resources.js";
import { changesBetween, keysOf } from "./values.js";
import { findVanished } from "./vanished.js";

/** Compares a template and the local ones nested in it. `prefix` leads to a nested stack. */
export function compareTemplates([before, after]: Pair<Prepared | undefined>, given: Given, prefix = ""): TemplateDiff {
  const generated = [before?.generated, after?.generated] as const;
  const templates = [before?.generated.template, after?.generated.template] as const;
  const [oldResources, newResources] = [resourcesOf(generated[0]), resourcesOf(generated[1])];
  const inputs = changedInputs(templates, given);
  const resources: ResourceDiff[] = [];
  const iam: (AccessDiff | undefined)[] = [];
  for (const id of keysOf(newResources, oldResources)) {
    const bodies = [oldResources.get(id), newResources.get(id)] as const;
    const action = bodies[0] === undefined ? "add" : bodies[1] === undefined ? "remove" : "change";
    const changes = changesBetween(withProperties(bodies[0]), withProperties(bodies[1])).filter(
      ({ path }) => action === "change" || path !== "Type",
    );
    const origin = originOf(generated[action === "remove" ? 0 : 1] as GeneratedTemplate, id);
    const identity = { logicalId: prefix + id, type: typeOf(bodies[1] ?? bodies[0]), origin };
    if (action !== "change" || changes.length > 0) resources.push({ action, ...identity, changes });
    iam.push(accessDiff(identity, bodies, changes, inputs));
  }
  const sections = compareSections(templates, prefix);
  const nested = keysOf(after?.children, before?.children)
    // One whose template is no longer a local file still has its resources.
    .filter((id) => after?.children.has(id) || !newResources.has(id))
    .map((id) =>
      compareTemplates(
        [before?.children.get(id), after?.children.get(id)],
        givenToChild([oldResources.get(id), newResources.get(id)], inputs),
        `${prefix}${id}/`,
      ),
    );
  iam.push(globalAccess(generated, inputs, prefix));
  return {
    iam: [...iam.filter((one) => one !== undefined), ...nested.flatMap((one) => one.iam)],
    vanished: [...findVanished(generated, prefix), ...nested.flatMap((one) => one.vanished)],
    resources: [...resources, ...nested.flatMap((one) => one.resources)],
    sections: [...sections, ...nested.flatMap((one) => one.sections)],
  };
}

/** So that each property is a change of its own, even where a side has none. */
function withProperties(resource: Value | undefined = new Map()): Value {
  if (!isMapping(resource)) return mapping({ Properties: new Map(), Loop: resource });
  return (resource.get("Properties") ?? null) === null ? withEntry(resource, "Properties", new Map()) : resource;
}

/** SAM's `Globals` can set a permissions boundary for every function. */
function globalAccess(
  [before, after]: Pair<GeneratedTemplate | undefined>,
  inputs: ReadonlySet<string>,
  prefix: string,
): AccessDiff | undefined {
  const asResource = (side: GeneratedTemplate | undefined): Value =>
    mapping({ Properties: childMapping(side?.template, "Globals") });
  const bodies = [asResource(before), asResource(after)] as const;
  const origin = { file: (after ?? before)?.file, line: undefined };
  return accessDiff(
    { logicalId: `${prefix}Globals`, type: "Globals", origin },
    bodies,
    changesBetween(...bodies),
    inputs,
  );
}

function compareSections(templates: Pair<Mapping | undefined>, prefix: string): SectionDiff[] {
  const hide = (declared: Value, name: string | number): Value => {
    const fallback = child(declared, "Default");
    const isSecret = templates.some((template) => template !== undefined && isNoEcho(template, String(name)));
    return isSecret && fallback !== undefined
      ? withEntry(declared as Mapping, "Default", new Sensitive(fallback))
      : declared;
  };
  return keysOf(templates[1], templates[0]).flatMap((section) => {
    if (section === "Resources") return [];
    const written = templates.map((template) => template?.get(section) ?? undefined);
    const areMaps = written.every((value) => value === undefined || isMapping(value));
    const [before, after] = written.map((value = areMaps ? new Map() : undefined) =>
      section === "Parameters" && isMapping(value) ? rewriteEntries(value, hide) : value,
    );
    const changes = changesBetween(before, after, areMaps ? [] : [section]);
    return changes.length > 0 ? [{ section: prefix + section, changes }] : [];
  });
}
