import type { Asking } from "../../../plugin-api/asks.js";
import { CallError } from "../contract.js";
import type { PackageIndex } from "./package-index.js";

export interface Installed {
  /** The version to show to the user. */
  readonly version: string;
  /** Every value of the task's `version` that this package satisfies. */
  readonly spellings: readonly string[];
  /** The state of a package whose installation or removal stopped halfway. */
  readonly unfinished?: string | undefined;
  /** Whether the host's owner has excluded the package from updates. */
  readonly isHeld?: boolean;
}

/** What a task asks of its package manager for one package. */
export interface Operation {
  readonly verb: "install" | "upgrade" | "remove";
  readonly name: string;
  /** The version that the task pins, or for an upgrade the one that the index offers. */
  readonly version?: string | undefined;
  readonly found?: Installed | undefined;
}

/** One run of the package manager. Its verb is `install` if its operations have different ones. */
export interface Transaction {
  readonly verb: Operation["verb"];
  readonly operations: readonly Operation[];
  /** The task's pinned packages that are in place. Naming them keeps the others from moving them. */
  readonly kept?: readonly Operation[];
  /** Whether every other package is upgraded with these. */
  readonly upgradesSystem: boolean;
}

export interface Simulation {
  /** The version of each package that would be installed, upgraded or downgraded. */
  readonly installs: ReadonlyMap<string, string>;
  readonly removes: readonly string[];
}

/** The temporary folder that holds a refreshed index, or undefined for the host's own index. */
export type Scratch = string | undefined;

/** What differs from one package manager to the next. Each map is keyed by the names that were asked about. */
export interface PackageTool {
  readonly description: string;
  /** The description of the task's key `version`. */
  readonly versions: string;
  readonly index: PackageIndex;
  /** For a tool in which each version is a package of its own: that package's name. */
  versionedName?(name: string, version: string): string;
  check?(name: string): void;
  /** The installed packages of exactly these names. */
  installed(names: readonly string[]): Asking<Map<string, Installed>>;
  /** The installed package that provides each name, for when no package has the name itself. */
  providers?(names: readonly string[], scratch: Scratch): Asking<Map<string, string>>;
  /** The versions that an upgrade would install. */
  newer(names: readonly string[], scratch: Scratch): Asking<Map<string, string>>;
  /** For a tool that must upgrade the whole system after a refresh: the versions that this would install. */
  systemUpgrade?(scratch: Scratch): Asking<ReadonlyMap<string, string>>;
  /** A dry run. It refuses what `perform` would refuse. */
  simulate(transaction: Transaction, scratch: Scratch): Asking<Simulation>;
  /** Runs the tool with `mustFinish`. */
  perform(transaction: Transaction): Asking<unknown>;
}

/** The refusal for a dry run that failed. */
export function simulationFailure(tool: string, { verb, operations }: Transaction, words: string): CallError {
  return new CallError(`${tool} cannot ${verb} the package${operations.length > 1 ? "s" : ""}`, {
    detail: words.trim() || undefined,
    hint: verb === "remove" ? undefined : "If the host's index is old or empty, add `update_cache: true`.",
  });
}

/** The first two groups of each match, as a key and its value. */
export const pairsIn = (text: string, pattern: RegExp): Map<string, string> =>
  new Map(Array.from(text.matchAll(pattern), ([, key = "", value = ""]) => [key, value]));

/** The names for which `find` has an answer, each with that answer. */
export function byName<T>(names: readonly string[], find: (name: string, at: number) => T | undefined): Map<string, T> {
  const entries = names.map((name, at) => [name, find(name, at)] as const);
  return new Map(entries.filter((entry): entry is [string, T] => entry[1] !== undefined));
}
