import { statSync } from "node:fs";
import { resolve } from "node:path";
import { failure } from "../diagnostics/diagnostic.js";
import { nearest } from "../diagnostics/suggest.js";
import { type Entry, inEnvironment, type StackEntry } from "../host/manifest/entries.js";
import type { Manifest } from "../host/manifest/read.js";
import { defaultStackName, type StackFlags, stackNameOf, type TemplateSubject } from "../templates/facts.js";

function kindOf(directory: string, path: string): "file" | "folder" | undefined {
  try {
    return statSync(resolve(directory, path)).isDirectory() ? "folder" : "file";
  } catch {
    return undefined;
  }
}

/** What a word on the command line means: an entry of the manifest, or else a path. A folder is never a template. */
export function readTarget(word: string, manifest: Manifest | undefined, directory: string): Entry | string {
  const entry = manifest?.entries.get(word);
  const kind = kindOf(directory, word);
  if (entry !== undefined && kind === "file" && resolve(directory, word) !== resolve(directory, entry.file)) {
    throw failure("ambiguous-target", `${word} is both a file and the key of a ${entry.kind}.`, {
      hint: `Write ./${word} for the file. For the ${entry.kind}, rename the file or write ${entry.file}.`,
    });
  }
  if (entry !== undefined) return entry;
  const meant = nearest(word.replace(/\/$/, ""), manifest?.entries.keys() ?? [], 2);
  const hint = meant && `Did you mean ${meant}?`;
  if (kind === "folder")
    throw failure("cannot-read", `Cannot read ${word}: it is a folder.`, { hint: hint ?? "Name a file." });
  if (kind === undefined && meant !== undefined && /^[\w-]+$/.test(word))
    throw failure("unknown-entry", `${word} is neither a file nor among Stacks or Playbooks.`, { hint });
  return word;
}

/** `readTarget` for a command that takes only stacks. Throws if the word names a playbook. */
export function readStackTarget(word: string, manifest: Manifest | undefined, directory: string): TemplateSubject {
  const target = readTarget(word, manifest, directory);
  const isPlaybook = (entry: Entry): boolean =>
    entry === target || resolve(directory, entry.file) === resolve(directory, word);
  const playbook = [...(manifest?.playbooks.values() ?? [])].find(isPlaybook);
  if (playbook === undefined) return target as TemplateSubject;
  throw failure("not-a-template", `${word} is a playbook, and this command is for a stack.`, {
    ...playbook.place,
    hint: "Name a template, or one of the manifest's Stacks.",
  });
}

export function requirePresent({ key, environments, place }: StackEntry, environment: string | undefined): void {
  if (!environment || (environments?.includes(environment) ?? true)) return;
  throw failure("unknown-entry", `The stack ${key} is not part of ${environment}.`, {
    ...place,
    hint: "Choose one of its Environments.",
  });
}

/**
 * Finds the manifest entry for the stack that a path or `--stack-name` names, so that its settings always apply. Throws
 * if a path could mean either an entry's stack or another. `manifest` must have its calls evaluated.
 */
export function listedAs(
  file: string | undefined,
  flags: StackFlags,
  manifest: Manifest,
  directory: string,
): StackEntry | undefined {
  const environment = flags.environment || undefined;
  const name = flags.stackName || (file && defaultStackName(manifest.name, file, environment));
  const region = flags.region || manifest.environments.get(environment ?? "")?.region || manifest.region;
  const stacks = [...manifest.stacks.values()];
  const listing = stacks.filter(
    (one) => file === undefined || resolve(directory, one.file) === resolve(directory, file),
  );
  const isThatStack = (entry: StackEntry): boolean =>
    stackNameOf(entry, manifest.name, environment) === name &&
    (inEnvironment(entry.region, environment) ?? region) === region;
  const entry = listing.find(isThatStack);
  if (entry !== undefined || file === undefined || flags.stackName) return entry;
  const [other] = [...listing, ...stacks.filter(isThatStack)];
  if (other === undefined) return undefined;
  const keys = listing.map(({ key }) => key);
  const message =
    keys.length > 0
      ? `${file} is the template of ${keys.join(" and ")}, but by its path it would be another stack, ${name}${region ? ` in ${region}` : ""}.`
      : `By its name, ${file} would be the stack ${name}, which the manifest makes from ${other.file}.`;
  throw failure("ambiguous-target", message, {
    ...other.place,
    hint: `Write ${other.key} for the manifest's stack, or pass --stack-name for one that stands apart.`,
  });
}

/**
 * Throws if `--stack-name` names a stack of another environment, because that environment's account check would be
 * skipped.
 */
export function refuseOtherEnvironment(
  file: string | undefined,
  { environment, stackName }: StackFlags,
  manifest: Manifest,
): void {
  const isStackOf = (name: string | undefined): boolean =>
    (file !== undefined && defaultStackName(manifest.name, file, name) === stackName) ||
    [...manifest.stacks.values()].some(
      (entry) =>
        (entry.environments?.includes(name ?? "") ?? true) && stackNameOf(entry, manifest.name, name) === stackName,
    );
  const owners = [...manifest.environments.keys()].filter(isStackOf);
  if (owners.length === 0 || owners.includes(environment ?? "")) return;
  throw failure(
    "no-environment",
    `${stackName} is a stack of ${owners.join(" and ")}, and this run is for ${environment || "no environment"}.`,
    {
      hint: `Pass -e ${owners[0]}, so that its account is checked and its settings apply.`,
    },
  );
}
