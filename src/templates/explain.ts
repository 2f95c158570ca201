import { failure, type Place } from "../diagnostics/diagnostic.js";
import { suggest } from "../diagnostics/suggest.js";
import { placeOf, spanOf, spelledText } from "../documents/spans.js";
import { childMapping, type Value } from "../documents/value.js";
import type { LoadedPlugin } from "../host/plugins.js";
import { deployedResources, typeOfResource } from "./deployed-resources.js";
import type { GeneratedTemplate } from "./generated-template.js";
import type { StepChange } from "./pipeline/step-change.js";
import type { PluginResource } from "./plugin-resource.js";
import { type Producer, Producers } from "./producers.js";

export type SourceLine = Pick<Place, "file" | "line">;

export interface PluginIdentity {
  /** The plugin's key under `Plugins`, or the path given to `--load-plugin`. */
  readonly label: string;
  readonly name: string;
  /** `version` and `integrity` are undefined for local source. */
  readonly version: string | undefined;
  readonly integrity: string | undefined;
}

/** One plugin resource in the chain that generated a resource. */
export interface PluginLink {
  readonly name: string;
  readonly type: string;
  readonly plugin: PluginIdentity;
  /** How the plugin resource's `LogicalIds` renamed the ID. */
  readonly renamed: { readonly from: string; readonly to: string } | undefined;
  /** The attributes and properties that its `Overrides` patch. */
  readonly overrides: readonly string[];
}

export interface StepPart extends SourceLine {
  readonly step: string;
  readonly function: string;
  readonly plugin: PluginIdentity | undefined;
  readonly action: "add" | "change";
  readonly changed: readonly string[];
}

/**
 * Where one resource came from. The line is that of the resource, of its plugin resource, or of the step that added it.
 */
export interface Explanation extends SourceLine {
  readonly logicalId: string;
  readonly type: string | undefined;
  /** The included file that holds the resource. */
  readonly fragment: string | undefined;
  /** Outermost first. */
  readonly producers: readonly Producer[];
  /** A plugin's function or backend that contributed to the written resource. */
  readonly computedBy: string | undefined;
  /** The plugin resource that the user wrote, then each that a parser returned on the way. */
  readonly madeBy: readonly PluginLink[];
  readonly steps: readonly StepPart[];
  readonly definition: Value;
}

/** In the order of the expanded template. */
export function explainResources(generated: GeneratedTemplate): Explanation[] {
  const { template, pluginResources, stepChanges, provenance } = generated;
  const resources = deployedResources(template);
  const ownFiles = new Set([generated.file, ...Array.from(provenance.values(), ({ file }) => file)]);
  const finder = new Producers();
  return Array.from(resources, ([id, definition]) => {
    const pluginResource = pluginResources.get(id);
    const steps = (stepChanges.get(id) ?? []).map(stepPart);
    const adder = steps.find(({ action }) => action === "add");
    const { file = generated.file, line } = adder ?? pluginResource?.place() ?? placeOf(resources, [id]);
    const span = adder ? undefined : (pluginResource?.span ?? spanOf(resources, id));
    const producers = span !== undefined && ownFiles.has(file) ? finder.around(span) : [];
    const known = [pluginResource?.name ?? id, ...producers.map(({ name }) => name)].map((key) => provenance.get(key));
    const { file: holder, computedBy } = known.find(Boolean) ?? {};
    return {
      logicalId: id,
      type: typeOfResource(id, definition),
      file,
      line,
      fragment: holder === generated.file ? undefined : holder,
      producers,
      computedBy,
      madeBy: chainOf(pluginResource, id),
      steps,
      definition,
    };
  });
}

/**
 * The resource with that ID, and all that a plugin resource of that name generated. If there are none, the resources
 * that had that name earlier in the expansion.
 */
export function explanationsOf(name: string, all: readonly Explanation[], file: string): Explanation[] {
  const current = ({ logicalId, madeBy }: Explanation): string[] => [logicalId, madeBy[0]?.name ?? logicalId];
  const former = ({ madeBy }: Explanation): string[] =>
    madeBy.flatMap((link) => [link.name, link.renamed?.from ?? link.name]);
  for (const namesOf of [current, former]) {
    const found = all.filter((one) => namesOf(one).includes(name));
    if (found.length > 0) return found;
  }
  throw failure("unknown-resource", `The expanded template has no resource ${name}.`, {
    file,
    hint: suggest(name, new Set(all.flatMap(current))),
  });
}

function chainOf(resource: PluginResource | undefined, id: string): PluginLink[] {
  if (resource === undefined) return [];
  const { name, body, type, inner } = resource;
  const renames = childMapping(body, "LogicalIds");
  const from = [...renames.keys()].find((key) => spelledText(renames, key) === id) ?? id;
  const patch = childMapping(body.get("Overrides"), from);
  const overrides = [...patch.keys()].flatMap((key) => {
    const properties = key === "Properties" ? [...childMapping(patch, key).keys()] : [];
    return properties.length > 0 ? properties.map((property) => `${key}.${property}`) : [key];
  });
  const renamed = from === id ? undefined : { from, to: id };
  const link = { name, type: String(body.get("Type")), plugin: identityOf(type.plugin), renamed, overrides };
  return [link, ...chainOf(inner?.get(from), from)];
}

function identityOf({ label, name, version, integrity }: LoadedPlugin): PluginIdentity {
  return { label, name, version, integrity };
}

function stepPart({ step, functionName, plugin, place: { file, line }, changed }: StepChange): StepPart {
  return {
    step,
    function: functionName,
    plugin: plugin && identityOf(plugin),
    file,
    line,
    action: changed === undefined ? "add" : "change",
    changed: changed ?? [],
  };
}
