import type { Place } from "../diagnostics/diagnostic.js";
import type { Report } from "../diagnostics/report.js";
import { rewriteEntries, withEntry } from "../documents/rewrite.js";
import { placeOf } from "../documents/spans.js";
import { child, childMapping, type Mapping } from "../documents/value.js";
import { inheritAttributes } from "./attributes.js";
import { revealReferences } from "./computed-references.js";
import type { Expansion, Handle } from "./expansion.js";
import { type Loop, resourceTypes, unrollLoops } from "./for-each.js";
import { applyLogicalIds } from "./logical-ids.js";
import { checkOverrides, mergePatch, patchesOf } from "./overrides.js";
import { resolveOwnReferences } from "./own-references.js";
import { PluginResource } from "./plugin-resource.js";
import type { Reference } from "./references.js";
import { Resolver } from "./resolver.js";
import { type Expanding, runParser } from "./run-parser.js";
import { type Generated, mergeSections } from "./sections.js";

const DEEPEST_NESTING = 16;

/** Sections with no plugin resource left in them. */
interface Flattened {
  readonly sections: Mapping;
  readonly resolver?: Resolver;
  readonly generated?: readonly Generated[];
}

/** Replaces every plugin resource by what it generates. The result is whole only if `report` has no error. */
export async function expandTemplate(
  template: Mapping,
  expanding: Expanding,
  report: Report,
): Promise<{ template: Mapping; makers: Map<string, PluginResource> }> {
  const { sections = template, generated = [] } = (await flatten(template, undefined, expanding, report)) ?? {};
  return { template: sections, makers: makersOf(generated) };
}

function makersOf(generated: readonly Generated[]): Map<string, PluginResource> {
  const makers = generated.flatMap(({ resource, sections }) =>
    Array.from(childMapping(sections, "Resources").keys(), (id) => [id, resource] as const),
  );
  return new Map(makers);
}

/** Works on a template, and in the same way on the fragment that `author`'s parser returned. */
async function flatten(
  given: Mapping,
  author: PluginResource | undefined,
  expanding: Expanding,
  report: Report,
): Promise<Flattened | undefined> {
  const written = unrollResources(given, author, expanding, report);
  const resources = findPluginResources(childMapping(written, "Resources"), author, expanding, report);
  if (resources.length === 0) return { sections: written };
  const expand = (resource: PluginResource, own: Report): Promise<Expansion | undefined> =>
    expandResource(resource, written, expanding, own);
  const expansions = author === undefined ? await report.gather(resources, expand) : [];
  // Depth first, so that a parser which returns two of itself meets the limit after 16 calls and not 65,536.
  for (const resource of author === undefined ? [] : resources) {
    const expansion = await expand(resource, report);
    if (expansion === undefined) return undefined;
    expansions.push(expansion);
  }
  const resolver = new Resolver(expansions, written, report);
  const resolved = resolveWritten(written, resources, resolver, author, expanding, report);
  const generated = expansions.map((expansion) =>
    finish(expansion, childMapping(resolved, "Resources"), resolver, expanding, report),
  );
  const sections = mergeSections(resolved, generated, author, report);
  resolver.checkRemoved(sections);
  return { sections, resolver, generated };
}

function unrollResources(
  written: Mapping,
  author: PluginResource | undefined,
  { types, budget }: Expanding,
  report: Report,
): Mapping {
  // A parser's loops are always unrolled, so that attributes, LogicalIds and Overrides can reach each resource.
  const isNeeded = ({ body }: Loop): boolean =>
    author !== undefined || [...resourceTypes(body)].some(([type]) => types.owner(type) !== undefined);
  return rewriteEntries(written, (section, name) =>
    name === "Resources"
      ? unrollLoops(section as Mapping, { isNeeded, budget, place: () => author?.place() ?? {}, report })
      : section,
  );
}

function findPluginResources(
  resources: Mapping,
  author: PluginResource | undefined,
  { types }: Expanding,
  report: Report,
): PluginResource[] {
  const emitter = author?.type.plugin;
  return [...resources].flatMap(([name, body]) => {
    const typeName = child(body, "Type");
    const owner = typeof typeName === "string" ? types.owner(typeName, emitter) : undefined;
    if (typeof typeName !== "string" || owner === undefined) return [];
    const type = types.find(typeName, emitter);
    if (type !== undefined) return new PluginResource(name, resources, type, author);
    const subject = author === undefined ? name : `${name}, made by ${author.label},`;
    report.error("unknown-type", `${subject} has the unknown type ${typeName}: the plugin ${owner.label} lacks it.`, {
      ...(author?.place() ?? placeOf(resources, [name, "Type"], "value")),
      hint: types.suggest(typeName, owner),
    });
    return [];
  });
}

async function expandResource(
  resource: PluginResource,
  neighbours: Mapping,
  expanding: Expanding,
  report: Report,
): Promise<Expansion | undefined> {
  if (resource.depth > DEEPEST_NESTING) {
    const message = `${resource.label}: plugin types are nested deeper than the limit of ${DEEPEST_NESTING}.`;
    report.error("nesting-limit", message, { ...resource.place(), hint: "A parser may be returning its own type." });
    return undefined;
  }
  const fragment = resource.checkKeys(report) ? await runParser(resource, expanding, report) : undefined;
  const flattened = fragment && (await flatten(fragment, resource, expanding, report));
  if (flattened === undefined || report.failed) return undefined;
  resource.inner = flattened.generated && makersOf(flattened.generated);
  const generated = resolveOwnReferences(toExpansion(resource, flattened), report);
  const expansion = applyLogicalIds(generated, neighbours, report);
  return checkOverrides(expansion ?? generated, report) ? expansion : undefined;
}

function toExpansion(resource: PluginResource, { sections, resolver }: Flattened): Expansion {
  const { name } = resource;
  const generated = childMapping(sections, "Resources");
  const handles = resolver?.resolvedHandles() ?? new Map<string, Handle>();
  // A nested plugin resource of the same name answers what this one does not.
  const inner = handles.get(name);
  handles.set(name, {
    ref: sections.has("Ref") ? sections.get("Ref") : inner?.ref,
    attributes: new Map([...(inner?.attributes ?? []), ...childMapping(sections, "Attributes")]),
    target: inner === undefined && generated.has(name) ? name : inner?.target,
    members: [...generated.keys()].filter((id) => child(generated.get(id), "Condition") === undefined),
  });
  const templateSections = new Map([...sections].filter(([key]) => key !== "Ref" && key !== "Attributes"));
  return { resource, sections: templateSections, handles, renamed: new Map() };
}

/** Resolves references in all that was written beside the plugin resources, their attributes included. */
function resolveWritten(
  written: Mapping,
  resources: readonly PluginResource[],
  resolver: Resolver,
  author: PluginResource | undefined,
  { budget }: Expanding,
  report: Report,
): Mapping {
  // Properties have gone through the parser, and are resolved in what it returned.
  const consumed = new Set(resources.map(({ name }) => name));
  const remaining = rewriteEntries(childMapping(written, "Resources"), (body, name) =>
    consumed.has(name as string) ? withEntry(body as Mapping, "Properties", undefined) : body,
  );
  const place = (): Place => author?.place() ?? {};
  const whole = revealReferences(withEntry(written, "Resources", remaining), resolver, { budget, place, report });
  return rewriteEntries(whole, (section, name) => {
    const locate = ({ path }: Reference): Place => author?.place() ?? placeOf(whole, [name, ...path], "value");
    const resolved = resolver.resolve(section, locate);
    return name === "Resources" ? resolver.resolveDependencies(resolved as Mapping) : resolved;
  });
}

/** Resolves an expansion's references to its neighbours, then applies its resource's attributes and `Overrides`. */
function finish(
  expansion: Expansion,
  resolvedBodies: Mapping,
  resolver: Resolver,
  { budget }: Expanding,
  report: Report,
): Generated {
  const { resource, renamed } = expansion;
  const body = childMapping(resolvedBodies, resource.name);
  const revealed = revealReferences(expansion.sections, resolver, { budget, place: () => resource.place(), report });
  const resolved = rewriteEntries(revealed, (section, name) => {
    const value = resolver.resolveGenerated(section, expansion);
    return name === "Resources" ? resolver.resolveDependencies(value as Mapping, expansion) : value;
  });
  const sections = inheritAttributes(expansion, resolved, body, report);
  const patches = resolver.resolveDependencies(patchesOf(body, renamed));
  if (patches.size === 0) return { resource, sections };
  return { resource, sections: withEntry(sections, "Resources", mergePatch(sections.get("Resources"), patches)) };
}
