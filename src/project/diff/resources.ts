import { Report } from "../../diagnostics/report.js";
import { withEntry } from "../../documents/rewrite.js";
import { child, childMapping, type Mapping, type Value } from "../../documents/value.js";
import type { ResourceOrigin } from "../../stacks/compare/model.js";
import type { PreparedTemplate } from "../../stacks/prepared.js";
import { ExpansionBudget } from "../../templates/budget.js";
import { asLoop, unrollLoops } from "../../templates/for-each.js";
import type { GeneratedTemplate } from "../../templates/generate.js";
import { locate } from "../../templates/locate.js";
import { describeStepChange } from "../../templates/pipeline/step-change.js";

export const resourcesOf = (generated: GeneratedTemplate | undefined): Mapping =>
  childMapping(generated?.template, "Resources");

export const typeOf = (resource: Value | undefined): string => String(child(resource, "Type") ?? "Fn::ForEach");

export function originOf(generated: GeneratedTemplate, id: string): ResourceOrigin {
  const { place, pluginResource } = locate(generated, ["Resources", id]);
  const { label: plugin = "", version } = pluginResource?.type.plugin ?? {};
  const identity = pluginResource && { name: pluginResource.name, type: typeOf(pluginResource.body), plugin, version };
  return {
    file: place.file,
    line: place.line,
    pluginResource: identity,
    steps: generated.stepChanges.get(id)?.map(describeStepChange),
  };
}

/**
 * Unrolls each loop over a literal list, as CloudFormation will, so that the diff shows which logical IDs are removed.
 */
export function withLoopsUnrolled(prepared: PreparedTemplate): PreparedTemplate {
  const { generated } = prepared;
  const unrolling = {
    isNeeded: ({ items }: { items: unknown }): boolean => items !== undefined,
    budget: new ExpansionBudget(),
    place: () => ({ file: generated.file }),
    report: new Report(),
  };
  const resources = unrollLoops(resourcesOf(generated), unrolling);
  const pluginResources = new Map(generated.pluginResources);
  for (const [key, pluginResource] of generated.pluginResources) {
    const loop = resourcesOf(generated).get(key) ?? null;
    if (asLoop(key, loop))
      for (const id of unrollLoops(new Map([[key, loop]]), unrolling).keys()) pluginResources.set(id, pluginResource);
  }
  return {
    ...prepared,
    generated: { ...generated, pluginResources, template: withEntry(generated.template, "Resources", resources) },
    children: new Map(Array.from(prepared.children, ([id, nested]) => [id, withLoopsUnrolled(nested)])),
  };
}
