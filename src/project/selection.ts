import { type Diagnostic, failure } from "../diagnostics/diagnostic.js";
import { Report } from "../diagnostics/report.js";
import { suggest } from "../diagnostics/suggest.js";
import { type Entry, inEnvironment, type StackEntry } from "../host/manifest/entries.js";
import type { Manifest } from "../host/manifest/read.js";

export interface SelectionFlags {
  readonly environment?: string | undefined;
  readonly only?: readonly string[] | undefined;
  readonly skip?: readonly string[] | undefined;
}

/** The stacks and playbooks that a command is about. */
export interface Selection {
  readonly environment: string | undefined;
  /** The entries of the environment, by key. With no environment, all entries. */
  readonly present: ReadonlyMap<string, Entry>;
  /** The stacks in `present`. */
  readonly stacks: ReadonlyMap<string, StackEntry>;
  /** The entries that `--only` and `--skip` leave. */
  readonly chosen: ReadonlySet<Entry>;
}

export function selectEntries(manifest: Manifest | undefined, flags: SelectionFlags): Selection {
  if (!manifest?.entries.size) {
    const why = manifest === undefined ? "there is no manifest here" : "the manifest has no Stacks or Playbooks";
    throw failure("bad-flag", `No template or playbook was given, and ${why}.`, {
      hint: "Name a file, or list it in kombustion.yaml, as in Stacks: { app: { Template: stacks/app.yaml } }.",
    });
  }
  const { only, skip } = flags;
  const environment = flags.environment || undefined;
  const belongs = ({ environments }: Entry): boolean =>
    environment === undefined || environments === undefined || environments.includes(environment);
  const present = new Map([...manifest.entries].filter(([, entry]) => belongs(entry)));
  const report = new Report();
  for (const [flag, keys = []] of [["--only", only] as const, ["--skip", skip] as const]) {
    for (const key of keys) {
      const entry = manifest.entries.get(key);
      if (entry === undefined) {
        report.error("unknown-entry", `${flag} names ${key}, which is not among Stacks or Playbooks.`, {
          hint: suggest(key, manifest.entries.keys()),
        });
      } else if (flag === "--only" && !present.has(key)) {
        report.error("unknown-entry", `--only names ${key}, which is not part of ${environment}.`, {
          ...entry.place,
          hint: "Choose one of its Environments.",
        });
      }
    }
  }
  report.throwIfFailed();
  const chosen = [...present.values()].filter(({ key }) => (only?.includes(key) ?? true) && !skip?.includes(key));
  const stacks = new Map([...manifest.stacks].filter(([key]) => present.has(key)));
  return { environment, present, stacks, chosen: new Set(chosen) };
}

/** Errors for each `StackName` that is the same stack in two environments, as no region, account or profile differs. */
export function findSharedStacks(
  { chosen, environment }: Pick<Selection, "chosen" | "environment">,
  manifest: Manifest,
): Diagnostic[] {
  if (environment === undefined) return [];
  const { environments } = manifest;
  return [...manifest.stacks.values()]
    .filter((entry) => chosen.has(entry))
    .flatMap((entry): Diagnostic[] => {
      const placeIn = (name: string): string => {
        const { region, profile } = environments.get(name) ?? {};
        return JSON.stringify([
          inEnvironment(entry.stackName, name),
          inEnvironment(entry.region, name) ?? region ?? manifest.region,
          profile,
        ]);
      };
      const accountsOf = (name: string): readonly string[] => environments.get(name)?.accountIds ?? [];
      const mayShareAccount = (other: string): boolean =>
        [environment, other].some((one) => accountsOf(one).length === 0) ||
        accountsOf(other).some((id) => accountsOf(environment).includes(id));
      const name = inEnvironment(entry.stackName, environment);
      const twin = [...(entry.environments ?? environments.keys())].find(
        (one) => one !== environment && placeIn(one) === placeIn(environment) && mayShareAccount(one),
      );
      if (name === undefined || twin === undefined) return [];
      const hint =
        "Make StackName a map by environment or, if the accounts differ, give each environment its AccountIDs. A stack that they share belongs under one of them, in its Environments.";
      return [
        {
          severity: "error",
          code: "shared-stack",
          message: `${entry.key} is the stack ${name} in ${twin} too.`,
          ...entry.place,
          hint,
        },
      ];
    });
}
