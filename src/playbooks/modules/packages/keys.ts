import type { ValueOf } from "../../../plugin-api/schema.js";
import { CallError, flag, text } from "../contract.js";
import type { PackageTool } from "./tool.js";

// Package managers expand wildcards themselves, and read a leading sign as an option or as "remove".
const NAME = "^[\\w@/.][^\\s*?[\\]]*$";
const VERSION = "^\\w[^\\s*?[\\]]*$";

// An equals sign in an address, a capability such as font(:lang=en) or a comparison pins nothing.
const PINNED = /^(?!.*:\/\/|.*\.(?:rpm|deb)$)([^=<>(]+)=(.*)$/;

export const UPGRADE = flag("Upgrade every package in the same transaction. `update_cache` needs this.", false);

export const packageKeys = (versions: string) =>
  ({
    type: "object",
    additionalProperties: false,
    properties: {
      package: {
        type: ["string", "array"],
        description: "A name or a list of names, with no wildcards. NAME=VERSION pins one.",
        pattern: NAME,
        items: { ...text("One name, or NAME=VERSION, with no wildcards."), pattern: NAME },
      },
      version: { ...text(versions), pattern: VERSION },
      update: flag("Keep each package that is not pinned at the newest version in the host's index.", false),
      remove: flag("Remove the packages.", false),
      update_cache: { type: "boolean", description: "Refresh the index first. That alone is no change." },
      cache_valid_time: {
        type: "integer",
        minimum: 0,
        description: "Refresh the index first, unless that was done less than this many seconds ago.",
      },
    },
  }) as const;

export type PackageParams = ValueOf<ReturnType<typeof packageKeys>> & { upgrade?: boolean };

export interface WantedPackage {
  readonly name: string;
  readonly version?: string | undefined;
}

export interface Wanted {
  readonly packages: readonly WantedPackage[];
  readonly isList: boolean;
  readonly update: boolean;
  readonly remove: boolean;
  readonly upgradesSystem: boolean;
  /** The age in seconds from which the index is refreshed. Undefined if the task never refreshes it. */
  readonly maxAge: number | undefined;
}

function readPackages(tool: PackageTool, { package: given = [], version: shared }: PackageParams): WantedPackage[] {
  const packages = new Map<string, WantedPackage>();
  for (const entry of [given].flat()) {
    const [, name = entry, version = shared] = PINNED.exec(entry) ?? [];
    tool.check?.(name);
    if (version !== undefined && !/^\w/.test(version))
      throw new CallError("a package has no valid version after its =", { detail: entry, hint: "Write NAME=VERSION." });
    const wanted = version && tool.versionedName ? { name: tool.versionedName(name, version) } : { name, version };
    const earlier = packages.get(wanted.name);
    if (earlier?.version === undefined) packages.set(wanted.name, wanted);
    else if (wanted.version !== undefined && wanted.version !== earlier.version)
      throw new CallError("a package is listed with two versions", { detail: name, hint: "Keep one of them." });
  }
  return [...packages.values()];
}

/** Throws if the keys contradict each other. */
export function readTask(tool: PackageTool, task: PackageParams): Wanted {
  const { version, update, remove, upgrade = false, cache_valid_time: validTime } = task;
  const maxAge = (task.update_cache ?? validTime !== undefined) ? (validTime ?? 0) : undefined;
  if (task.package === undefined) {
    const isAboutPackages = version !== undefined || update || remove;
    if (isAboutPackages || (task.update_cache === undefined && validTime === undefined && !upgrade))
      throw new CallError("`package` is required", {
        hint: "Name the packages under `package`, not `name`. Only a task that just refreshes the index has none.",
      });
  }
  if (update && version !== undefined && !remove && !tool.versionedName) {
    throw new CallError("`update` contradicts `version`", {
      hint: "Keep `version` to stay at that version, or `update` to follow the newest.",
    });
  }
  const packages = readPackages(tool, task);
  if (upgrade && (remove || packages.some((one) => one.version !== undefined)))
    throw new CallError("`upgrade` goes with neither `remove` nor a version", { hint: "Use two tasks." });
  if (tool.systemUpgrade && maxAge !== undefined && !upgrade) {
    throw new CallError("a refresh without an upgrade of the whole system makes later installs partial upgrades", {
      hint: "Add `upgrade: true`.",
    });
  }
  const isList = typeof task.package !== "string" || upgrade;
  return { packages, isList, update, remove, upgradesSystem: upgrade, maxAge };
}
