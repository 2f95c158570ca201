import { Report } from "../../diagnostics/report.js";
import { groupBy } from "../../documents/group-by.js";
import type { LockedPlugin } from "../../host/lock/locked-plugins.js";
import { mapConcurrently } from "../../host/runtime/map-concurrently.js";
import type { Pair } from "../../stacks/compare/model.js";
import { keysOf } from "../../stacks/compare/values.js";
import { withDescendants } from "../../stacks/prepared.js";
import type { Generator } from "../../templates/generate.js";
import { CodeComparer, localCode } from "./code.js";
import type { PluginDiff, PluginState, ProjectDiff, StackDiff } from "./model.js";
import { reportSides } from "./report-sides.js";
import { type DiffRequest, type DiffScope, findScope, type StackMatch } from "./scope.js";
import type { DiffSecrets } from "./secrets.js";
import { DiffSide, type DiffSource, type ExpandedStack } from "./side.js";
import { compareStack } from "./stack.js";

// Only the differences are kept, so memory does not grow with what is unchanged.
const COMPARED_AT_ONCE = 4;

/** The result of comparing one stack in one environment. */
interface StackComparison {
  readonly name: string;
  readonly environment: string | undefined;
  readonly diff: StackDiff | undefined;
  readonly reports: Pair<Report>;
  /** Whether the file only looked like a template, and expanded on neither side. */
  readonly isSkipped: boolean;
  readonly parts: readonly string[];
  /** The paths of local code that could not be compared. */
  readonly unread: readonly string[];
  readonly knownParameters: ReadonlySet<string>;
}

/** Throws if either side does not expand. Whoever shows the result must mask it with `secrets`. */
export async function compareProjects(
  sources: Pair<DiffSource>,
  request: DiffRequest,
  secrets: DiffSecrets,
  report: Report,
): Promise<ProjectDiff> {
  const sides = [new DiffSide(sources[0], secrets), new DiffSide(sources[1], secrets)] as const;
  reportSides(sides, report);
  const scope = await findScope(sides, request);
  const comparer = new CodeComparer(sources);
  const all: StackComparison[][] = [];
  for (const environment of scope.environments) all.push(await compareEnvironment(sides, scope, environment, comparer));
  // A fragment or a nested template is compared as part of the template that uses it.
  const parts = new Set(scope.isDiscovered ? all.flat().flatMap((one) => one.parts) : []);
  const comparisons = all.flat().filter(({ name }) => !parts.has(name));
  const compared = comparisons.filter(({ isSkipped }) => !isSkipped);
  for (const { reports } of compared) for (const at of [0, 1] as const) sides[at].report.add(reports[at].diagnostics);
  reportSides(sides, report);
  const skipped = comparisons.filter(({ isSkipped }) => isSkipped);
  for (const { name, environment } of skipped) {
    report.warn("not-compared", `${name} looks like a template but expands on neither side, so it is left out.`, {
      hint: `To see why, run kombustion generate ${name}${environment ? ` -e ${environment}` : ""} --stdout`,
    });
  }
  const known = new Set(compared.flatMap(({ knownParameters }) => [...knownParameters]));
  for (const key of sources[1].settings.parameters?.keys() ?? [])
    if (!known.has(key)) report.warn("unused-parameter", `No template declares or uses the parameter ${key}.`);
  const playbooks = Array.from(
    request.files.length > 0 ? [] : (sides[1].manifest?.playbooks.values() ?? []),
    ({ file }) => file,
  );
  const namesOf = (list: readonly StackComparison[]): string[] => [...new Set(list.map(({ name }) => name))];
  return {
    plugins: comparePlugins(sides),
    stacks: groupEnvironments(compared),
    compared: namesOf(compared),
    skipped: namesOf(skipped),
    unread: [...new Set([...compared.flatMap(({ unread }) => unread), ...playbooks])],
  };
}

async function compareEnvironment(
  sides: Pair<DiffSide>,
  scope: DiffScope,
  environment: string | undefined,
  comparer: CodeComparer,
): Promise<StackComparison[]> {
  const generators: (Generator | undefined)[] = [];
  async function compare({ name, subjects }: StackMatch): Promise<StackComparison[]> {
    const reports = [new Report(), new Report()] as const;
    const expand = async (at: 0 | 1): Promise<ExpandedStack | undefined> => {
      const [generator, subject] = [generators[at], subjects[at]];
      if (generator === undefined || subject === undefined) return undefined;
      // An error in the manifest or a plugin fails the whole side. It must not cause a file to be skipped.
      if (scope.isDiscovered)
        await sides[at].report.attempt(() => Promise.all([generator.plugins(), generator.stackSettings(subject)]));
      return reports[at].attempt(() => sides[at].expand(generator, subject, reports[at]));
    };
    const expanded = await Promise.all([expand(0), expand(1)]);
    const present = expanded.filter((one) => one !== undefined);
    const hasFailed = reports.some(({ failed }) => failed);
    if (!hasFailed && present.length === 0) return [];
    const templates = present.flatMap(({ prepared }) => withDescendants(prepared));
    const paths = expanded[1] ? localCode(expanded[1].prepared) : [];
    // The code of a new stack is new with it.
    const code = expanded[0]
      ? paths.flatMap((path) => comparer.compare(path) ?? []).filter(({ files }) => files.length > 0)
      : [];
    return [
      {
        name,
        environment,
        reports,
        diff: hasFailed ? undefined : compareStack(name, expanded, code),
        isSkipped: scope.isDiscovered && reports[0].failed && present.length === 0,
        parts: present.flatMap(({ parts }) => parts),
        unread: paths.filter((path) => comparer.compare(path) === undefined),
        knownParameters: new Set(templates.flatMap(({ generated }) => [...generated.knownParameters])),
      },
    ];
  }
  try {
    for (const side of sides) generators.push(await side.report.attempt(() => side.open(environment)));
    return (await mapConcurrently(scope.matchesIn(environment), COMPARED_AT_ONCE, compare)).flat();
  } finally {
    await Promise.all(generators.map((generator) => generator?.close()));
  }
}

/** One entry for all the environments in which a stack changes in the same way, with a stack's entries together. */
function groupEnvironments(comparisons: readonly StackComparison[]): ProjectDiff["stacks"] {
  const byStack = [...groupBy(comparisons, ({ name }) => name).values()].flat();
  return [...groupBy(byStack, ({ diff }) => JSON.stringify(diff ?? null)).values()].flatMap((same) => {
    if (same[0].diff === undefined) return [];
    const { name, file, ...rest } = same[0].diff;
    return [{ name, file, environments: same.flatMap(({ environment }) => environment ?? []), ...rest }];
  });
}

function comparePlugins(sides: Pair<DiffSide>): PluginDiff[] {
  const stateOf = ({ name, version, integrity, alias, grants }: LockedPlugin): PluginState => ({
    name,
    version,
    integrity,
    alias,
    allow: grants.toSorted(),
  });
  const [before, after] = sides.map(({ plugins }) => new Map(plugins.map((one) => [one.label, stateOf(one)])));
  return keysOf(after, before)
    .map((label) => ({ label, before: before?.get(label), after: after?.get(label) }))
    .filter((one) => JSON.stringify(one.before) !== JSON.stringify(one.after));
}
