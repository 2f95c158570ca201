import { rewriteEntries, withEntry } from "../../documents/rewrite.js";
import { child, isMapping, type Mapping, Sensitive, type Value } from "../../documents/value.js";
import { accessDiff, globalAccess } from "../../stacks/compare/access.js";
import { changedInputs, nestedParameterChanges, type ParameterChanges } from "../../stacks/compare/inputs.js";
import type { AccessDiff, Pair } from "../../stacks/compare/model.js";
import { changesBetween, keysOf, resourceChanges } from "../../stacks/compare/values.js";
import type { PreparedTemplate } from "../../stacks/prepared.js";
import type { GeneratedTemplate } from "../../templates/generate.js";
import { isNoEcho } from "../../templates/template.js";
import type { ResourceDiff, SectionDiff, TemplateDiff } from "./model.js";
import { originOf, resourcesOf, typeOf } from "./resources.js";
import { findVanished } from "./vanished.js";

/** Compares a template and the local ones nested in it. `prefix` leads to a nested stack. */
export function compareTemplates(
  [before, after]: Pair<PreparedTemplate | undefined>,
  given: ParameterChanges,
  prefix = "",
): TemplateDiff {
  const generated = [before?.generated, after?.generated] as const;
  const templates = [before?.generated.template, after?.generated.template] as const;
  const [oldResources, newResources] = [resourcesOf(generated[0]), resourcesOf(generated[1])];
  const inputs = changedInputs(templates, given);
  const resources: ResourceDiff[] = [];
  const iam: (AccessDiff | undefined)[] = [];
  for (const id of keysOf(newResources, oldResources)) {
    const bodies = [oldResources.get(id), newResources.get(id)] as const;
    const action = bodies[0] === undefined ? "add" : bodies[1] === undefined ? "remove" : "change";
    const changes = resourceChanges(bodies);
    const origin = originOf(generated[action === "remove" ? 0 : 1] as GeneratedTemplate, id);
    const identity = { logicalId: prefix + id, type: typeOf(bodies[1] ?? bodies[0]), origin };
    if (action !== "change" || changes.length > 0) resources.push({ action, ...identity, changes });
    iam.push(accessDiff(identity, bodies, changes, inputs));
  }
  const sections = compareSections(templates, prefix);
  const nested = keysOf(after?.children, before?.children)
    // A nested stack whose template moves to S3 keeps its resources, so they are not shown as removed.
    .filter((id) => after?.children.has(id) || !newResources.has(id))
    .map((id) =>
      compareTemplates(
        [before?.children.get(id), after?.children.get(id)],
        nestedParameterChanges([oldResources.get(id), newResources.get(id)], inputs),
        `${prefix}${id}/`,
      ),
    );
  iam.push(globalAccess(templates, (generated[1] ?? generated[0])?.file, inputs, prefix));
  return {
    iam: [...iam.filter((one) => one !== undefined), ...nested.flatMap((one) => one.iam)],
    vanished: [...findVanished(generated, prefix), ...nested.flatMap((one) => one.vanished)],
    resources: [...resources, ...nested.flatMap((one) => one.resources)],
    sections: [...sections, ...nested.flatMap((one) => one.sections)],
  };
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
