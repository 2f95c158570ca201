import { Report } from "../diagnostics/report.js";
import { childMapping } from "../documents/value.js";
import type { Entry, StackEntry } from "../host/manifest/entries.js";
import { mapConcurrently } from "../host/runtime/map-concurrently.js";
import { type PreparedTemplate, withDescendants } from "../stacks/prepared.js";
import { NESTS } from "../stacks/secret-flow.js";
import { resourceTypes } from "../templates/for-each.js";
import type { GeneratedTemplate, Generator } from "../templates/generate.js";
import { type ParameterUse, parameterUse } from "../templates/parameters.js";
import { type Links, linksOf } from "./links.js";
import { checkImports, checkOutputs, checkStackNames, findNeeds } from "./needs.js";
import { type Needs, sorted } from "./order.js";
import { checkOwnParameters, checkSecretOutputs } from "./parameter-checks.js";
import type { Selection } from "./selection.js";

// How many stacks expand at once: enough to keep the sandboxes busy, and few enough to bound memory.
const EXPANDED_AT_ONCE = 4;

/** A project whose chosen stacks have all been expanded, and whose order is known. */
export interface Outline<Kept> extends Selection {
  /** The chosen entries, each after all that it needs. */
  readonly order: readonly Entry[];
  /** The dependencies of every entry in the environment, chosen or not, in dependency order. */
  readonly needs: Needs;
  /** By key, what was kept of each entry that was loaded. */
  readonly kept: ReadonlyMap<string, Kept>;
  readonly links: ReadonlyMap<string, Links>;
}

interface ExpandedStack {
  readonly entry: StackEntry;
  readonly generated: GeneratedTemplate;
  /** Its nested stacks, if they were expanded too. */
  readonly children?: PreparedTemplate["children"];
}

/** What loading one entry gives. */
export interface LoadedEntry<Kept> {
  /** What the operation needs of the entry later. */
  readonly kept: Kept;
  /** A template may import from other stacks, which adds to the order that the manifest gives. */
  readonly stack?: ExpandedStack;
}

/** Loads `entries` and puts the project in order. Throws if any of them, or any link between entries, has an error. */
export async function outlineProject<Chosen extends Entry, Kept>(
  generator: Generator,
  selection: Selection,
  entries: readonly Chosen[],
  load: (entry: Chosen, report: Report) => Promise<LoadedEntry<Kept>>,
  report: Report,
): Promise<Outline<Kept>> {
  const runs = await mapConcurrently(entries, EXPANDED_AT_ONCE, async (entry) => {
    const own = new Report();
    const { kept, stack } = (await own.attempt(() => load(entry, own))) ?? {};
    return { key: entry.key, own, kept, summary: stack && summarise(stack, own) };
  });
  for (const { own } of runs) report.add(own.diagnostics);
  const summaries = runs.flatMap(({ summary }) => summary ?? []);
  const links = new Map(summaries.map(({ entry, links }) => [entry.key, links]));
  if (!report.failed)
    await report.attempt(() =>
      generator.checkSuppliedNames(
        summaries.map(({ use }) => use),
        report,
      ),
    );
  checkOutputs(selection, links, report);
  if ([...selection.stacks.keys()].every((key) => links.has(key)))
    checkImports(links, generator.manifest?.environments.keys() ?? [], selection.environment, report);
  const places = await placesOf(generator, selection, links);
  checkStackNames(selection, places, report);
  for (const { entry, visibleParameters } of summaries) checkSecretOutputs(entry, visibleParameters, links, report);
  const needs: Needs = (await report.attempt(() => sorted(findNeeds(selection, links, places)))) ?? new Map();
  report.throwIfFailed();
  return {
    ...selection,
    needs,
    links,
    order: [...needs.keys()]
      .map((key) => selection.present.get(key) as Entry)
      .filter((entry) => selection.chosen.has(entry)),
    kept: new Map(runs.map(({ key, kept }) => [key, kept as Kept])),
  };
}

/** `outlineProject` for an offline command. It expands the chosen stacks, but not their nested stacks. */
export function generateProject<Kept>(
  generator: Generator,
  selection: Selection,
  keep: (generated: GeneratedTemplate, entry: StackEntry) => Kept,
  report: Report,
): Promise<Outline<Kept>> {
  const expand = async (entry: StackEntry, own: Report): Promise<LoadedEntry<Kept>> => {
    const [generated] = (await generator.generate([entry], own)) as [GeneratedTemplate];
    return { stack: { entry, generated }, kept: keep(generated, entry) };
  };
  const stacks = [...selection.stacks.values()].filter((entry) => selection.chosen.has(entry));
  return outlineProject(generator, selection, stacks, expand, report);
}

interface Summary {
  readonly entry: StackEntry;
  readonly links: Links;
  readonly use: ParameterUse;
  /** The parameters that wait for outputs and are not `NoEcho`. */
  readonly visibleParameters: readonly string[];
}

function summarise({ entry, generated, children }: ExpandedStack, report: Report): Summary {
  const nested = [...(children?.values() ?? [])].flatMap(withDescendants).map((one) => one.generated);
  const use = parameterUse([generated, ...nested]);
  const types = resourceTypes(childMapping(generated.template, "Resources"));
  const mayHaveMore = children === undefined && [...types].some(([type]) => NESTS.test(type));
  const visibleParameters = checkOwnParameters(entry, generated, mayHaveMore ? undefined : use.knownParameters, report);
  return { entry, links: linksOf(generated, children), use, visibleParameters };
}

async function placesOf(
  generator: Generator,
  { stacks }: Selection,
  links: ReadonlyMap<string, Links>,
): Promise<Map<string, Pick<Links, "region" | "stackName">>> {
  const places = new Map<string, Pick<Links, "region" | "stackName">>();
  // With no environment chosen, an entry that is limited to some environments is skipped: it may share a name with an
  // entry of another.
  const meets = ({ environments }: Entry): boolean => Boolean(generator.settings.environment) || !environments;
  for (const entry of [...stacks.values()].filter(meets)) {
    const facts = links.has(entry.key)
      ? undefined
      : (await new Report().attempt(() => generator.stackSettings(entry, false)))?.facts;
    const place = links.get(entry.key) ?? (facts && { region: facts.get("region"), stackName: facts.get("stack") });
    if (place !== undefined) places.set(entry.key, place as Links);
  }
  return places;
}
