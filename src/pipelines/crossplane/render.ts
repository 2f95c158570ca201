import { failure, withPlace } from "../../diagnostics/diagnostic.js";
import type { Report } from "../../diagnostics/report.js";
import { suggest } from "../../diagnostics/suggest.js";
import { withSortedKeys } from "../../documents/rewrite.js";
import { placeOf } from "../../documents/spans.js";
import { child, childMapping, type Mapping, mapping, sameValue } from "../../documents/value.js";
import type { Cue } from "../cue/program.js";
import type { PluginSteps } from "../plugin-step.js";
import { Redactor } from "../redaction.js";
import { fetchAll, runWithRequirements, selectorsOf } from "../requirements.js";
import { describeResults } from "../results.js";
import { resultsOf, type StepFunction, type StepOptions } from "../step.js";
import type { ComposedStep } from "./composition.js";
import type { RemoteFunction } from "./remote-step.js";
import { renderedObjects } from "./rendered.js";
import { misspelling, stepFor } from "./responder.js";
import { withWarnings } from "./warnings.js";

const CAPABILITIES = ["CAPABILITIES", "REQUIRED_RESOURCES", "CONDITIONS"].map((name) => `CAPABILITY_${name}`);

interface CompositionOptions {
  readonly steps: readonly ComposedStep[];
  readonly observed: Mapping;
  readonly context: Mapping;
  /** The resources that steps may require. */
  readonly available: readonly Mapping[];
  /** By the name of a function or of a step. */
  readonly remotes: ReadonlyMap<string, RemoteFunction>;
  readonly cue: Cue;
  readonly plugins: PluginSteps;
  readonly running: StepOptions;
}

export interface RenderedComposition {
  /** The composite, then the composed resources. */
  readonly objects: Mapping[];
  readonly results: Mapping[];
  readonly context: Mapping;
  /** The composite's connection details, in base64. */
  readonly connectionDetails: Mapping;
  /** The observed resources that Crossplane would delete. */
  readonly dropped: string[];
  /** Knows every secret that was seen on the way. */
  readonly redactor: Redactor;
}

/** Runs a Composition's pipeline as Crossplane does: nothing is desired at first, and each step gets the last one's output. */
export async function render(options: CompositionOptions, report: Report): Promise<RenderedComposition> {
  // In a cluster, a step gets every map sorted.
  const observed = withSortedKeys(options.observed) as Mapping;
  const available = options.available.map(withSortedKeys) as Mapping[];
  const found = await findSteps(options, report);
  // A step may hand on a copy of a secret that it required, in a request that lacks the Secret.
  const confidential = [available, mapping({ context: options.context })];
  const running = { ...options.running, confidential };
  const redactor = new Redactor(observed, confidential);
  let [desired, context] = [new Map() as Mapping, options.context];
  const [results, conditions]: [Mapping[], Mapping[]] = [[], []];
  const lastChangedBy = new Map<string, ComposedStep>();
  for (const [composed, step] of found) {
    const { name, input, required, place } = composed;
    const request = mapping({
      meta: mapping({ capabilities: CAPABILITIES }),
      observed,
      desired: withSortedKeys(desired),
      context: withSortedKeys(context),
      input,
      requiredResources: required.size > 0 ? fetchAll(required, available) : undefined,
    });
    const response = await runWithRequirements(step, request, available, running).catch((error) =>
      Promise.reject(withPlace(error, place)),
    );
    redactor.learn([response, input ?? null]);
    report.add(describeResults(response, name, () => place));
    report.throwIfFailed();
    for (const key of unmet(new Map([...required, ...selectorsOf(response)]), available))
      report.warn("unmet-requirement", `The step ${name} requires ${redactor.maskName(key)}, and was given none.`, {
        ...place,
        hint: "If the cluster has it, put it in the file of --required-resources.",
      });
    for (const [key, entry] of childMapping(response.get("desired"), "resources")) {
      const before = child(desired.get("resources"), key);
      if (before === undefined || !sameValue(childMapping(before, "resource"), childMapping(entry, "resource")))
        lastChangedBy.set(key, composed);
    }
    [desired, context] = [childMapping(response, "desired"), childMapping(response, "context")];
    results.push(...resultsOf(response).map((result) => new Map([["step", name], ...result])));
    conditions.push(...((response.get("conditions") ?? []) as Mapping[]));
  }
  for (const [name, entry] of childMapping(desired, "resources")) {
    const missing = ["apiVersion", "kind"].filter((key) => typeof child(child(entry, "resource"), key) !== "string");
    if (missing.length === 0) continue;
    const step = lastChangedBy.get(name) as ComposedStep;
    report.error(
      "bad-object",
      `The step ${step.name} gave ${redactor.maskName(name)} with no ${missing.join(" and no ")}.`,
      {
        ...step.place,
        hint: "A resource replaces the earlier one, so give it whole, under the key resource.",
      },
    );
  }
  report.throwIfFailed();
  const dropped = [...childMapping(observed, "resources").keys()].filter(
    (name) => !childMapping(desired, "resources").has(name),
  );
  const objects = renderedObjects(observed, desired, conditions);
  const connectionDetails = childMapping(desired.get("composite"), "connectionDetails");
  return { objects, connectionDetails, results, context, dropped, redactor };
}

/**
 * The selectors that found nothing. Labels may rightly match nothing, so they count only if no resource of that kind
 * was given.
 */
function unmet(selectors: Mapping, available: readonly Mapping[]): string[] {
  return [...fetchAll(selectors, available)]
    .filter(([, found]) => child(found, "items") === undefined)
    .map(([key]) => key)
    .filter((key) => {
      const selector = selectors.get(key);
      const isOfKind = (one: Mapping): boolean =>
        ["apiVersion", "kind"].every((field) => one.get(field) === child(selector, field));
      return child(selector, "matchName") !== undefined || !available.some(isOfKind);
    });
}

/** Resolves every step before any of them runs. */
async function findSteps(
  { steps, remotes, cue, plugins }: CompositionOptions,
  report: Report,
): Promise<[ComposedStep, StepFunction][]> {
  const names = new Set(steps.flatMap(({ name, functionName }) => [functionName, name]));
  for (const name of remotes.keys())
    if (!names.has(name))
      report.error("bad-flag", `--function names ${name}, which the Composition does not use.`, {
        hint: suggest(name, names),
      });

  async function find({
    name,
    functionName,
    input = new Map(),
    hasCredentials,
    place,
  }: ComposedStep): Promise<StepFunction> {
    const remote = remotes.get(name) ?? remotes.get(functionName);
    if (remote !== undefined) {
      if (hasCredentials) report.warn("credentials", `The step ${name} is sent none of its credentials.`, place);
      return withWarnings((await import("./remote-step.js")).remoteStep(remote), { isRemote: true });
    }
    if (functionName.includes("::")) return withWarnings((await plugins.find(functionName, place)).step);
    if (
      input.has("function") ||
      input.has("script") ||
      child(input.get("spec"), "script") !== undefined ||
      /\bcue\b/.test(functionName)
    )
      return stepFor(input, cue, plugins).catch((error) =>
        Promise.reject(withPlace(error, placeOf(input, ["function"], "value"))),
      );
    const start = `that function, and add --function ${functionName}=HOST:PORT.`;
    // The key may be correct for another vendor's function, so both remedies are given.
    const meant = ["script", "function"].find((key) => misspelling(input, key) !== undefined);
    throw failure(
      "unknown-function",
      `The step ${name} has no CUE script and names no plugin's step, and ${functionName} has no address.`,
      {
        ...(meant && placeOf(input, [misspelling(input, meant) as string])),
        hint: meant ? `Did you mean ${meant}? Otherwise start ${start}` : `Start ${start}`,
      },
    );
  }

  const found: [ComposedStep, StepFunction][] = [];
  for (const one of steps) await report.attempt(async () => found.push([one, await find(one)]), one.place);
  report.throwIfFailed();
  return found;
}
