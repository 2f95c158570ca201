import type { Asking } from "../../../plugin-api/asks.js";
import type { Verdict } from "../../../plugin-api/module.js";
import { creating, difference } from "../differences.js";
import type { Wanted, WantedPackage } from "./keys.js";
import type { Installed, Operation, PackageTool, Scratch, Simulation, Transaction } from "./tool.js";

/** The installed packages that a task names, by the task's names. */
export type Present = ReadonlyMap<string, Installed>;

export function* findInstalled(tool: PackageTool, names: readonly string[]): Asking<Present> {
  return names.length === 0 ? new Map() : yield* tool.installed(names);
}

const isSatisfied = ({ version }: WantedPackage, found: Installed | undefined): boolean =>
  found !== undefined && !found.unfinished && (version === undefined || found.spellings.includes(version));

/** Whether what the task does depends on what the repositories offer. */
export const needsIndex = ({ packages, update, remove, upgradesSystem }: Wanted, present: Present): boolean =>
  upgradesSystem || (!remove && packages.some((one) => update || !isSatisfied(one, present.get(one.name))));

function* installations(tool: PackageTool, wanted: Wanted, present: Present, scratch: Scratch): Asking<Operation[]> {
  // A package is never removed or pinned under another one's name.
  const absent = wanted.packages.flatMap(({ name, version }) => (version || present.has(name) ? [] : name));
  const providers = absent.length > 0 && tool.providers ? yield* tool.providers(absent, scratch) : new Map();
  const known = new Map([...present, ...(yield* findInstalled(tool, [...providers.values()]))]);
  const operations = new Map<string, Operation>();
  const following: string[] = [];
  for (const one of wanted.packages) {
    const name: string = providers.get(one.name) ?? one.name;
    const found = known.get(name);
    if (!isSatisfied(one, found)) operations.set(name, { verb: "install", name, version: one.version, found });
    else if (wanted.update && one.version === undefined && !found?.isHeld) following.push(name);
  }
  const offered = new Map([
    ...(following.length > 0 ? yield* tool.newer(following, scratch) : []),
    ...(wanted.upgradesSystem && tool.systemUpgrade ? yield* tool.systemUpgrade(scratch) : []),
  ]);
  const unlisted = [...offered.keys()].filter((name) => !known.has(name));
  for (const [name, found] of yield* findInstalled(tool, unlisted)) known.set(name, found);
  for (const [name, version] of offered) {
    const found = known.get(name);
    if (!operations.has(name) && !found?.spellings.includes(version))
      operations.set(name, { verb: "upgrade", name, version, found });
  }
  return [...operations.values()];
}

/** What the package manager must do. It has no operations if the host is as the task wants it. */
export function* findTransaction(
  tool: PackageTool,
  wanted: Wanted,
  present: Present,
  scratch?: Scratch,
): Asking<Transaction> {
  const { remove, upgradesSystem } = wanted;
  if (remove) {
    const operations = Array.from(present, ([name, found]): Operation => ({ verb: "remove", name, found }));
    return { verb: "remove", operations, upgradesSystem };
  }
  const operations = yield* installations(tool, wanted, present, scratch);
  const verb = operations.every((one) => one.verb === "upgrade") ? "upgrade" : "install";
  const kept = wanted.packages.filter((one) => one.version !== undefined && isSatisfied(one, present.get(one.name)));
  return { verb, operations, kept: kept.map((one) => ({ verb: "install", ...one })), upgradesSystem };
}

function describeOne({ verb, name, version, found }: Operation): string {
  if (found === undefined) return String(creating({ package: name, version }).diff);
  if (verb === "remove") return `version: ${found.version}`;
  if (found.unfinished) return difference("state", found.unfinished, "installed").diff;
  return difference("version", found.version, version ?? "").diff;
}

/** A name as a tool prints it, with no repository before it and no architecture after it. */
const bare = (name: string): string => name.replace(/^.*\/|:.*$/g, "");

function describeList(operations: readonly Operation[], installs: Simulation["installs"]): string[] {
  const others = new Map(installs);
  const lines = operations.map(({ verb, name, version, found }) => {
    const printed = installs.has(name) ? name : bare(name);
    others.delete(printed);
    const before = found?.unfinished ? `${found.version} (${found.unfinished})` : found?.version;
    const after = verb === "remove" ? "" : (installs.get(printed) ?? version ?? "whatever provides it");
    return difference(name, before ?? "", after).diff;
  });
  const also = Array.from(others, (entry) => entry.join(" ")).sort();
  return also.length === 0 ? lines : [...lines, `also installs: ${also.join(", ")}`];
}

export function verdictOn({ isList }: Wanted, { verb, operations }: Transaction, simulation?: Simulation): Verdict {
  if (operations.length === 0) return { need: "nothing" };
  const lines = isList ? describeList(operations, simulation?.installs ?? new Map()) : operations.map(describeOne);
  const others = new Set(simulation?.removes);
  for (const { name } of operations) if (!others.delete(name)) others.delete(bare(name));
  if (others.size > 0) lines.push(`also removes: ${[...others].sort().join(", ")}`);
  const diff = lines.join("\n");
  if (verb === "remove") return { need: "remove", diff };
  const isNew = operations.some(({ verb, found }) => verb === "install" && (!found || found.unfinished));
  return isNew ? { need: "create", diff } : { need: "modify", fields: ["version"], diff };
}
