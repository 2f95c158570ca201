import type { Report } from "../diagnostics/report.js";
import { nearest, suggest } from "../diagnostics/suggest.js";
import { groupBy } from "../documents/group-by.js";
import type { Entry } from "../host/manifest/entries.js";
import { showSymbols } from "../templates/static-text.js";
import type { CrossStackReferences, Links } from "./links.js";
import type { Need, Needs } from "./order.js";
import type { Selection } from "./selection.js";

/** What each entry of the environment waits for. Imports are matched only among the stacks that `links` has. */
export function findNeeds(
  { present }: Selection,
  links: ReadonlyMap<string, CrossStackReferences & Pick<Links, "region">>,
  places: ReadonlyMap<string, Pick<Links, "region" | "stackName">>,
): Needs {
  const byName = groupBy(places, ([, { stackName }]) => stackName);
  const exporters = new Map<string, Set<string>>();
  for (const [key, { exports }] of links)
    for (const name of exports) exporters.set(name, (exporters.get(name) ?? new Set()).add(key));

  function* needsOf(entry: Entry): Generator<Need> {
    for (const { stack, output, place } of entry.outputsUsed) yield { key: stack, kind: "output", name: output, place };
    for (const { key, place } of entry.dependsOn) yield { key, kind: "DependsOn", place };
    const { imports = [], reads = [], region } = links.get(entry.key) ?? {};
    for (const { stackName, region: where = region, output, place } of reads) {
      for (const [key, { region: other }] of byName.get(stackName) ?? [])
        if (key !== entry.key && (other === where || !other || !where))
          yield { key, kind: "output", name: output, place };
    }
    for (const { name, place } of imports) {
      for (const key of exporters.get(name) ?? []) {
        const other = links.get(key)?.region;
        // An export is seen only in its own region.
        if (key !== entry.key && (other === region || !other || !region)) yield { key, kind: "import", name, place };
      }
    }
  }

  return new Map(
    Array.from(present, ([key, entry]) => [key, [...needsOf(entry)].filter((one) => present.has(one.key))]),
  );
}

/** Every `!Output` of a chosen entry must name an output that its stack has. */
export function checkOutputs(
  { chosen, present, environment }: Selection,
  links: ReadonlyMap<string, Links>,
  report: Report,
): void {
  for (const entry of chosen) {
    for (const { stack, output, place } of entry.outputsUsed) {
      const { outputs } = links.get(stack) ?? {};
      if (!present.has(stack)) {
        report.error("unknown-entry", `${entry.key} uses an output of ${stack}, which is not part of ${environment}.`, {
          ...place,
          hint: `Add ${environment} to the Environments of ${stack}, or leave ${entry.key} out of it too.`,
        });
      } else if (outputs?.has(output) === false) {
        report.error("unknown-output", `The stack ${stack} has no output ${output}.`, {
          ...place,
          hint: suggest(output, outputs.keys()) ?? `Add it to the Outputs of ${present.get(stack)?.file}.`,
        });
      }
    }
  }
}

/**
 * Warns of an import whose name is close to one of the project's exports. Any other may come from outside the project.
 */
export function checkImports(
  links: ReadonlyMap<string, Links>,
  environments: Iterable<string>,
  environment: string | undefined,
  report: Report,
): void {
  const exported = new Set([...links.values()].flatMap(({ exports }) => exports));
  const others = [...environments].filter((other) => environment !== undefined && other !== environment);
  for (const { name, place } of [...links.values()].flatMap(({ imports }) => imports)) {
    if (exported.has(name)) continue;
    const ofThisEnvironment = others.map((other) => name.replaceAll(other, () => environment as string));
    const meant = ofThisEnvironment.find((one) => exported.has(one)) ?? nearest(name, exported, 2);
    if (meant === undefined) continue;
    report.warn("unknown-export", `No stack of ${environment ?? "the project"} exports ${showSymbols(name)}.`, {
      ...place,
      hint: `Did you mean ${showSymbols(meant)}?`,
    });
  }
}

/** Refuses two entries with the same stack name and region, which would overwrite each other's resources. */
export function checkStackNames(
  { present }: Selection,
  places: ReadonlyMap<string, Pick<Links, "region" | "stackName">>,
  report: Report,
): void {
  const seen = new Map<string, [key: string, region: string | undefined][]>();
  for (const [key, { stackName, region }] of places) {
    const namesakes = seen.get(stackName) ?? [];
    const [other] = namesakes.find(([, where]) => where === region || !where || !region) ?? [];
    seen.set(stackName, [...namesakes, [key, region]]);
    if (other === undefined) continue;
    report.error("stack-name", `${other} and ${key} would both be the stack ${stackName}.`, {
      ...present.get(key)?.place,
      hint: "Give one of them a StackName of its own, or give each its Region.",
    });
  }
}
