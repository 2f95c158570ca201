import { KombustionError, type Place } from "../diagnostics/diagnostic.js";
import { Report } from "../diagnostics/report.js";
import { inheritSpans, placeOf } from "../documents/spans.js";
import {
  describeKind,
  isContainer,
  isMapping,
  isNumeric,
  type Mapping,
  mapping,
  scalarText,
  type Value,
} from "../documents/value.js";
import { valueStats } from "../documents/value-stats.js";
import type { PlaybookEntry } from "../host/manifest/entries.js";
import { Inventory, LOCALHOST } from "../playbooks/inventory/inventory.js";
import { readInventory } from "../playbooks/inventory/read.js";
import { dataLayer, type Layer } from "../playbooks/variables/layer.js";
import { unknown } from "../playbooks/variables/pending.js";
import { asVariables, replacedPaths } from "../playbooks/variables/written.js";
import { readsOnlyVariables } from "../stacks/empty-secrets.js";
import type { Generator } from "../templates/generate.js";
import type { FilledValues } from "./outputs.js";

const HOST_NAME = /^[^\s\p{Cc}-][^\s\p{Cc}]*$/u;

/** What an entry gives its playbook. */
export interface PlaybookInput {
  readonly entry: PlaybookEntry;
  readonly inventory: Inventory;
  readonly variables: Layer;
}

interface InputContext {
  readonly generator: Generator;
  readonly hosts: FilledValues;
  readonly variables: FilledValues;
  /** `check` runs no inventory program, and only `apply` resolves Deferreds. */
  readonly purpose: "check" | "plan" | "apply";
  /** The variables whose Deferreds are meant to give empty text. */
  readonly allowedEmpty?: readonly string[];
  /** Whether an output may name this machine as a host. */
  readonly allowsLocalHost?: boolean;
  /** Stops an inventory program. */
  readonly signal?: AbortSignal;
}

export const namesHosts = ({ inventory, hosts }: PlaybookEntry): boolean =>
  inventory.length + hosts.early.size + hosts.late.size > 0;

/** For checking a playbook before any output is known. */
export function withoutOutputs({ hosts, variables }: PlaybookEntry): Pick<InputContext, "hosts" | "variables"> {
  const unfilled = (late: Mapping): FilledValues => ({
    known: new Map(),
    unknown: new Map(Array.from(late.keys(), (key) => [key, []])),
  });
  return { hosts: unfilled(hosts.late), variables: unfilled(variables.late) };
}

/** The entry's hosts and variables. They are data: nothing in an output is ever evaluated. */
export async function playbookInput(
  entry: PlaybookEntry,
  context: InputContext,
  report: Report,
): Promise<PlaybookInput> {
  const { generator, purpose } = context;
  const inventory = new Inventory();
  const groups = await evaluate(entry.hosts.early, context.hosts.known, generator, report);
  for (const group of context.hosts.unknown.keys()) inventory.group(group);
  // The variables of a host that is not known yet cannot be read.
  inventory.isPartial = context.hosts.unknown.size > 0 && entry.inventory.length > 0;
  for (const [group, value] of groups) {
    const isOutput = entry.hosts.late.has(group);
    const place = {
      ...entry.place,
      ...placeOf(isOutput ? entry.hosts.late : entry.hosts.early, [group]),
      sourceLine: undefined,
    };
    inventory.group(group);
    for (const host of hostsIn(group, value, place, report)) {
      inventory.addHost(group, host);
      if (!isOutput || host !== LOCALHOST || context.allowsLocalHost || mentions(entry.hosts.late.get(group), host))
        continue;
      report.error("inventory", `An output puts localhost in ${group}, so the playbook would act on this machine.`, {
        ...place,
        hint: "Make the output the host's address or, if this machine is meant, pass --allow-localhost-delegation.",
      });
    }
  }
  const written = asVariables(
    await evaluate(entry.variables.early, context.variables.known, generator, report),
    report,
  );
  report.throwIfFailed();
  const variables = valueStats(written).deferred ? await withDeferreds(written, context, report) : written;
  const awaited = Array.from(
    context.variables.unknown,
    ([name, outputs]) => [name, unknown(outputs.join(" and "))] as const,
  );
  const layer = dataLayer(new Map([...variables, ...awaited]), `Vars of ${entry.key} in the manifest`);
  for (const [name, variable] of layer) layer.set(name, { ...variable, replaces: replacedPaths(written, name) });
  const address = layer.get("jet_ssh_hostname");
  // The user wrote this address, so it may mean this machine. An address from a stack's output may not.
  if (address !== undefined && entry.variables.early.get("jet_ssh_hostname") === LOCALHOST)
    layer.set("jet_ssh_hostname", { ...address, isAuthored: true });
  const reading = { given: inventory, runsPrograms: purpose !== "check", signal: context.signal };
  return {
    entry,
    inventory: namesHosts(entry)
      ? await readInventory(entry.inventory, generator.workspace, report, reading)
      : Inventory.local(),
    variables: layer,
  };
}

async function evaluate(early: Mapping, late: Mapping, generator: Generator, report: Report): Promise<Mapping> {
  const written = inheritSpans(new Map([...early, ...late]), early);
  if (!valueStats(written).expression) return written;
  const { evaluateEntryValues } = await import("../templates/calls/manifest-values.js");
  const { workspace, plugins, settings } = generator;
  const facts = mapping({ environment: settings.environment || undefined });
  const read = (values: Value, place: (name: string) => Place, own: Report): Mapping => {
    if (isMapping(values)) return values;
    own.error("manifest", `Hosts and Vars must be maps, not ${describeKind(values)}.`, {
      ...place(""),
      hint: "Give the call a key of its own.",
    });
    return new Map();
  };
  const own = new Report();
  const functionContext = { workspace, plugins, facts, isForCloudFormation: false };
  const evaluated = await own.attempt(() => evaluateEntryValues(written, functionContext, read, own));
  // A number whose spelling a lookup changed, as from 1.10 to 1.1, is an error here, so that it never reaches a host.
  report.add(
    own.diagnostics.map((found) => (found.code === "number-spelling" ? { ...found, severity: "error" } : found)),
  );
  if (evaluated === undefined) throw new KombustionError(report.diagnostics);
  return evaluated.value;
}

function mentions(value: Value | undefined, text: string): boolean {
  return isContainer(value) ? [...value.values()].some((item) => mentions(item, text)) : value === text;
}

function hostsIn(group: string, value: Value, place: Place, report: Report): string[] {
  const refuse = (message: string): [] => {
    report.error("inventory", message, { ...place, hint: "Give a list of hosts, or text with commas between them." });
    return [];
  };
  if (value === null) return [];
  if (Array.isArray(value)) return value.flatMap((item) => hostsIn(group, item, place, report));
  if (typeof value !== "string" && !isNumeric(value))
    return refuse(`The hosts of ${group} cannot be ${describeKind(value)}.`);
  const names = scalarText(value)
    .split(",")
    .map((name) => name.trim())
    .filter(Boolean);
  return names.flatMap((name) =>
    HOST_NAME.test(name) ? name : refuse(`"${name}" in ${group} is not the name of a host.`),
  );
}

/** Resolves the Deferreds in the manifest's `Vars` on this machine when applying. Otherwise marks them as unknown. */
async function withDeferreds(
  variables: Mapping,
  { purpose, generator, allowedEmpty = [] }: Omit<InputContext, "hosts" | "variables">,
  report: Report,
): Promise<Mapping> {
  if (purpose !== "apply") {
    // A variable that contains a Deferred anywhere is unknown as a whole.
    return new Map(
      Array.from(variables, ([name, value]) => [
        name,
        valueStats(value).deferred ? unknown(`${name}, which is Deferred`) : value,
      ]),
    );
  }
  const { resolveVariables } = await import("./deferred-variables.js");
  return report.withoutLines((own) => resolveVariables(variables, generator.workspace, allowedEmpty, own));
}

/** Resolves the entry's `Vars` that read only environment variables, to report a missing or empty one early. */
export async function checkVariableSecrets(
  entry: PlaybookEntry,
  context: Pick<InputContext, "generator" | "allowedEmpty">,
  report: Report,
): Promise<void> {
  const written = asVariables(
    await evaluate(entry.variables.early, new Map(), context.generator, new Report()),
    report,
  );
  const early = new Map([...written].filter(([, value]) => readsOnlyVariables(value)));
  if (valueStats(early).deferred) await withDeferreds(early, { ...context, purpose: "apply" }, report);
}
