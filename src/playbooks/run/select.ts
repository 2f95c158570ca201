import type { Report } from "../../diagnostics/report.js";
import { suggest } from "../../diagnostics/suggest.js";
import { placeOf } from "../../documents/spans.js";
import { type Inventory, LOCALHOST } from "../inventory/inventory.js";
import { isConditional, isFlow, isFlush, readsVariables } from "../language/flow.js";
import type { Play, PlayStep } from "../language/model.js";
import { isTemplated } from "../language/texts.js";
import { type StepNode, treeOf } from "../language/tree.js";
import { checkDelegate } from "../tasks/destination.js";
import type { RunSettings } from "./settings.js";

export interface SelectedPlay {
  readonly play: Play;
  /** Sorted by name. */
  readonly hosts: readonly string[];
  readonly steps: readonly PlayStep[];
  readonly batchSize: number;
}

const tagsOf = ({ task, use }: PlayStep): string[] => [...task.tags, ...(use?.tags ?? [])];

const knownSubscriptions = new WeakMap<readonly PlayStep[], ReadonlySet<string>>();

/** Each task that notifies asks this on each host, so the answer is kept. */
export function subscriptionsOf(steps: readonly PlayStep[]): ReadonlySet<string> {
  if (!knownSubscriptions.has(steps))
    knownSubscriptions.set(
      steps,
      new Set(steps.flatMap(({ task, isHandler }) => (isHandler && task.subscription) || [])),
    );
  return knownSubscriptions.get(steps) as ReadonlySet<string>;
}

/** Chooses the hosts and tasks of each play. Reports any host, group, tag or subscription that does not exist. */
export async function select(
  plays: readonly Play[],
  inventory: Inventory,
  settings: RunSettings,
  report: Report,
): Promise<SelectedPlay[]> {
  const { limitHosts, limitGroups, tags } = settings;
  const requireKnown = (
    flag: string,
    names: readonly string[] | undefined,
    known: ReadonlySet<string>,
    absence: string,
  ): void => {
    for (const name of names ?? [])
      if (!known.has(name))
        report.error("bad-flag", `${flag} names ${name}, ${absence}.`, { hint: suggest(name, known) });
  };
  const all = plays.flatMap(({ steps }) => steps);
  const subscriptions = subscriptionsOf(all);
  requireKnown("--limit-hosts", limitHosts, new Set(inventory.hosts.keys()), "which is not a host of the inventory");
  requireKnown(
    "--limit-groups",
    limitGroups,
    new Set(inventory.groups.keys()),
    "which is not a group of the inventory",
  );
  requireKnown("--notify", settings.notify, subscriptions, "to which no handler subscribes");
  const usedTags = new Set(all.flatMap(tagsOf));
  for (const tag of tags ?? [])
    if (!usedTags.has(tag)) report.warn("unused-tag", `No task has the tag ${tag}.`, { hint: suggest(tag, usedTags) });

  const limits = [limitHosts, limitGroups && inventory.hostsOf(limitGroups)].flatMap((names) =>
    names ? [new Set(names)] : [],
  );
  // A handler that --notify names was asked for, whatever its tags.
  const isWanted = (step: PlayStep): boolean =>
    tags === undefined ||
    tagsOf(step).some((tag) => tags.includes(tag)) ||
    (step.isHandler && settings.notify?.includes(step.task.subscription as string) === true);
  const selected = plays.map((play) => {
    const hosts = hostsOf(play, inventory, report).filter((host) => limits.every((limit) => limit.has(host)));
    const size = play.batchSize ?? settings.batchSize ?? hosts.length;
    const batchSize = typeof size === "number" ? size : Math.max(1, Math.floor((hosts.length * size.percentage) / 100));
    // The tasks after a flush count on the handlers having run, as a health check does on a restart.
    const flushes = play.steps.some(({ task }) => isFlush(task));
    const isNeeded = (step: PlayStep): boolean =>
      isWanted(step) || (flushes && step.isHandler && step.task.subscription !== undefined);
    return { play, hosts, steps: wantedSteps(treeOf(play.steps), isNeeded), batchSize };
  });
  if (report.failed) return [];
  if (selected.every(({ hosts }) => hosts.length === 0))
    report.error("no-hosts", "The limits leave no hosts in any play.", {
      hint: "A host must be within both limits and a play's groups.",
    });
  for (const one of selected) {
    if (one.hosts.length > 0) await checkDelegates(one, inventory, settings, report);
    else if (!report.failed)
      report.note("notice", `The limits leave no hosts in the play ${one.play.name}, so it is skipped.`);
  }
  return selected.filter(({ hosts }) => hosts.length > 0);
}

/**
 * A task brings the `rescue` and `always` of its blocks with it. A flush needs no tag, unless the way to it reads
 * variables, which a task that is left out may set.
 */
function wantedSteps(nodes: readonly StepNode[], isWanted: (step: PlayStep) => boolean): PlayStep[] {
  const hasWork = (steps: readonly PlayStep[]): boolean => steps.some((step) => !isFlow(step.task) || isWanted(step));
  return nodes.flatMap(({ step, tasks, rescue, always }) => {
    const main = wantedSteps(tasks, isWanted);
    const inside = [...main, ...wantedSteps([...rescue, ...always], hasWork(main) ? () => true : isWanted)];
    const leadsToFlush = isFlush(step.task) || (main.length > 0 && !readsVariables(step.task));
    return isWanted(step) || leadsToFlush || hasWork(inside) ? [step, ...inside] : [];
  });
}

/** Whether the inventory has all of the play's groups. */
export function checkGroups(play: Play, inventory: Inventory, report: Report): boolean {
  const unknown = play.groups.filter(({ name }) => !inventory.groups.has(name));
  for (const { name, place } of unknown) {
    const hint = inventory.isLocal
      ? "With no --inventory, or Hosts in the manifest, there is only localhost, in the group all."
      : suggest(name, inventory.groups.keys());
    report.error("unknown-group", `There is no group called ${name}.`, { ...place, hint });
  }
  return unknown.length === 0;
}

function hostsOf(play: Play, inventory: Inventory, report: Report): string[] {
  const areKnown = checkGroups(play, inventory, report);
  const hosts = inventory.hostsOf(play.groups.map(({ name }) => name));
  if (hosts.length === 0 && areKnown)
    report.error("no-hosts", "The play's groups have no hosts.", {
      ...play.groups[0]?.place,
      hint: "Check the inventory.",
    });
  return hosts;
}

async function checkDelegates(
  { hosts, steps }: SelectedPlay,
  inventory: Inventory,
  settings: RunSettings,
  report: Report,
): Promise<void> {
  const from = hosts.find((host) => host !== LOCALHOST) ?? LOCALHOST;
  for (const { task } of steps) {
    const { modifiers } = task;
    const name = modifiers.get("delegate_to");
    if (typeof name !== "string" || isTemplated(name) || isConditional(task)) continue;
    const check = (): void => checkDelegate(name, from, inventory.hosts.has(name), settings.allowsLocalDelegation);
    await report.attempt(check, placeOf(modifiers, ["delegate_to"], "value"));
  }
}
