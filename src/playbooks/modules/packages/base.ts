import type { Asking } from "../../../plugin-api/asks.js";
import type { Done, Verdict } from "../../../plugin-api/module.js";
import type { ValueOf } from "../../../plugin-api/schema.js";
import { type BuiltIn, builtIn, CallError, flag, text } from "../contract.js";
import { creating, difference, modifying, uncertainInPlan } from "../differences.js";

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

/** What a task asks of its package manager. */
export interface Operation {
  readonly verb: "install" | "upgrade" | "remove";
  readonly name: string;
  /** The version to install. An installed package moves up or down to it. */
  readonly version?: string | undefined;
}

/** What differs from one package manager to the next. */
interface PackageTool {
  readonly description: string;
  /** The description of the task's key `version`. */
  readonly versions: string;
  /** For a tool in which each version is a package of its own: that package's name. */
  versionedName?(name: string, version: string): string;
  check?(name: string): void;
  /** The installed package of exactly this name. */
  installed(name: string): Asking<Installed | undefined>;
  /** The installed package that provides this name, for when no package has the name itself. */
  provider?(name: string): Asking<string | undefined>;
  /** The version that `upgrade` would install, going by the index that the host has. */
  newer(name: string): Asking<string | undefined>;
  /** A dry run. It refuses what `perform` would refuse, and gives the names of the packages that would be removed. */
  simulate(operation: Operation): Asking<string[]>;
  /** Runs the tool with `mustFinish`. */
  perform(operation: Operation): Asking<unknown>;
}

/** The refusal for a dry run that failed. */
export const simulationFailure = (tool: string, { verb }: Operation, words: string, hint?: string): CallError =>
  new CallError(`${tool} cannot ${verb} the package`, { detail: words.trim() || undefined, hint });

const schema = (versions: string) =>
  ({
    type: "object",
    additionalProperties: false,
    required: ["package"],
    properties: {
      // Package managers expand wildcards themselves, and read a leading sign as an option or as "remove".
      package: { ...text("The name of one package, with no wildcards."), pattern: "^[\\w@/.][^\\s*?[\\]]*$" },
      version: { ...text(versions), pattern: "^\\w[^\\s*?[\\]]*$" },
      update: flag("Keep it at the newest version in the host's index.", false),
      remove: flag("Remove the package.", false),
    },
  }) as const;

type PackageParams = ValueOf<ReturnType<typeof schema>>;

export interface Wanted {
  readonly name: string;
  readonly version?: string | undefined;
  readonly update: boolean;
  readonly remove: boolean;
}

function readTask(tool: PackageTool, { package: name, version, update, remove }: PackageParams): Wanted {
  if (version !== undefined && tool.versionedName) return { name: tool.versionedName(name, version), update, remove };
  return { name, version, update, remove };
}

function* find(tool: PackageTool, wanted: Wanted): Asking<(Installed & { name: string }) | undefined> {
  const exact = yield* tool.installed(wanted.name);
  if (exact) return { ...exact, name: wanted.name };
  // A package is never removed or pinned under another one's name.
  if (wanted.remove || wanted.version !== undefined || !tool.provider) return undefined;
  const name = yield* tool.provider(wanted.name);
  if (name === undefined) return undefined;
  const provider = yield* tool.installed(name);
  return provider && { ...provider, name };
}

function* query(tool: PackageTool, wanted: Wanted): Asking<Verdict> {
  const { name, version, update, remove } = wanted;
  const found = yield* find(tool, wanted);
  if (remove) return found ? { need: "remove", diff: `version: ${found.version}` } : { need: "nothing" };
  if (!found) return creating({ package: name, version });
  if (found.unfinished) return { need: "create", diff: difference("state", found.unfinished, "installed").diff };
  const target = update && !found.isHeld ? yield* tool.newer(found.name) : version;
  if (target === undefined || found.spellings.includes(target)) return { need: "nothing" };
  return modifying([difference("version", found.version, target)]);
}

function* operationFor(tool: PackageTool, wanted: Wanted, need: Verdict["need"]): Asking<Operation> {
  const { name, version, update } = wanted;
  if (need === "remove") return { verb: "remove", name };
  if (need === "modify" && update) return { verb: "upgrade", name: (yield* find(tool, wanted))?.name ?? name };
  return { verb: "install", name, version };
}

/** The query with a dry run. An apply needs no dry run, because the change itself would fail. */
function* plan(tool: PackageTool, wanted: Wanted): Asking<Verdict> {
  const verdict = yield* query(tool, wanted);
  if (verdict.need === "nothing") return verdict;
  const operation = yield* operationFor(tool, wanted, verdict.need);
  const others = new Set(yield* tool.simulate(operation));
  others.delete(operation.name);
  if (others.size === 0) return verdict;
  return { ...verdict, diff: `${verdict.diff}\nalso removes: ${[...others].sort().join(", ")}` };
}

/**
 * Queries again after a change. A package manager may exit with 0 having done nothing, as when an upgrade is blocked.
 */
function* confirm(tool: PackageTool, wanted: Wanted): Asking<Done> {
  const { need, diff } = yield* query(tool, wanted);
  if (need === "nothing") return {};
  if (need === "create" && !(yield* find(tool, wanted))) {
    return { message: "No installed package has this name, so the task will report a change on every run." };
  }
  throw new CallError("the package manager reported success, but did not make the change", { detail: String(diff) });
}

function* change(tool: PackageTool, wanted: Wanted, need: Verdict["need"]): Asking<Done> {
  yield* tool.perform(yield* operationFor(tool, wanted, need));
  return yield* confirm(tool, wanted);
}

export function packageModule(tool: PackageTool): BuiltIn<PackageParams, Wanted & { isPlanning: boolean }> {
  return builtIn({
    description: tool.description,
    properties: schema(tool.versions),
    check({ package: name, version, update, remove }) {
      tool.check?.(name);
      if (update && version !== undefined && !remove && !tool.versionedName) {
        throw new CallError("`update` contradicts `version`", {
          hint: "Keep `version` to stay at that version, or `update` to follow the newest.",
        });
      }
    },
    prepare: async (task, { predicted }) => ({ ...readTask(tool, task), isPlanning: predicted !== undefined }),
    query: (wanted) => uncertainInPlan(wanted.isPlanning ? plan(tool, wanted) : query(tool, wanted)),
    create: (wanted) => change(tool, wanted, "create"),
    modify: (wanted) => change(tool, wanted, "modify"),
    remove: (wanted) => change(tool, wanted, "remove"),
  });
}
