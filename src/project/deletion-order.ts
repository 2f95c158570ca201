import type { Report } from "../diagnostics/report.js";
import type { StackEntry } from "../host/manifest/entries.js";
import { mapConcurrently } from "../host/runtime/map-concurrently.js";
import type { Connection } from "../stacks/aws/connection.js";
import { planStackDeletion, type StackDeleteOptions, type StackDeletion } from "../stacks/delete.js";
import { findStack, readTemplateAndSecrets } from "../stacks/deployed.js";
import type { Secrets } from "../stacks/secrets.js";
import { StaticText } from "../templates/static-text.js";
import { type CrossStackReferences, crossStackReferencesOf } from "./links.js";
import { findNeeds } from "./needs.js";
import { type Needs, reversed, sorted } from "./order.js";
import type { Selection } from "./selection.js";

interface DeletionContext {
  readonly secrets: Secrets;
  readonly parallel: number;
  connect(entry: StackEntry): Promise<Connection>;
  optionsFor(key: string): StackDeleteOptions;
}

interface ProjectDeletion {
  /** The chosen stacks that exist, by key, in deletion order: each comes before those that it needs. */
  readonly stacks: ReadonlyMap<string, StackDeletion>;
  readonly needs: Needs;
}

interface DeployedEntry extends CrossStackReferences {
  readonly entry: StackEntry;
  readonly stackName: string;
  readonly region: string;
  /** Undefined for a stack that was not chosen for deletion. */
  readonly deletion: StackDeletion | undefined;
}

/** Plans and orders the deletions. The order comes from the deployed templates, so the local ones need not exist. */
export async function planDeletions(
  selection: Selection,
  context: DeletionContext,
  report: Report,
): Promise<ProjectDeletion> {
  const entries = [...selection.stacks.values()];
  const found = await mapConcurrently(entries, context.parallel, (entry) =>
    inspectEntry(entry, selection.chosen.has(entry), context),
  );
  const deployed = new Map(found.flatMap((one) => (one === undefined ? [] : [[one.entry.key, one]])));
  const needs = sorted(reversed(findNeeds(selection, deployed, deployed)));
  const stacks = new Map<string, StackDeletion>();
  for (const { entry, deletion } of [...needs.keys()].flatMap((key) => deployed.get(key) ?? [])) {
    if (deletion === undefined) continue;
    stacks.set(entry.key, deletion);
    const users = new Set(needs.get(entry.key)?.flatMap(({ key }) => deployed.get(key)?.entry ?? []));
    for (const user of [...users].filter((one) => !selection.chosen.has(one)))
      report.warn("still-needed", `${user.key} stays, and needs ${entry.key}.`, { hint: "Delete it too, or first." });
  }
  return { stacks, needs };
}

async function inspectEntry(
  entry: StackEntry,
  isChosen: boolean,
  context: DeletionContext,
): Promise<DeployedEntry | undefined> {
  const aws = await context.connect(entry);
  const deletion = isChosen ? await planStackDeletion(aws, context.optionsFor(entry.key), context.secrets) : undefined;
  const stack = isChosen ? deletion?.stack : await findStack(aws, aws.target.stackName);
  if (stack === undefined || stack.status === "DELETE_COMPLETE") return undefined;
  const template =
    (deletion ? deletion.template : await readTemplateAndSecrets(aws, stack, context.secrets)) ?? new Map();
  const { region } = aws.settings;
  const pseudo = { "AWS::StackName": stack.name, "AWS::Region": region, "AWS::AccountId": aws.account };
  const text = new StaticText(template, new Map([...stack.parameters, ...Object.entries(pseudo)]));
  const exports = stack.outputs.flatMap(({ ExportName }) => ExportName ?? []);
  return {
    entry,
    stackName: stack.name,
    region,
    deletion,
    ...crossStackReferencesOf(text, () => entry.place),
    exports,
  };
}
