import type { Asking, RunResult } from "../../../plugin-api/asks.js";
import { exitFailure, host } from "../asks.js";
import { packageModule } from "./base.js";
import { type PackageIndex, refreshFailure } from "./package-index.js";
import { installedRpms, rpmProviders } from "./rpm.js";
import {
  byName,
  type Operation,
  pairsIn,
  type Scratch,
  type Simulation,
  simulationFailure,
  type Transaction,
} from "./tool.js";

const UPDATES_AVAILABLE = 100;
const ARCHITECTURE = /\.(noarch|x86_64|i686|aarch64|ppc64le|s390x|riscv64)$/;
const EVERY_REPOSITORY = "--setopt=*.skip_if_unavailable=0";

// A host's settings may let an install skip the names that it cannot find.
const STRICT = { dnf: "--setopt=strict=1", yum: "--setopt=skip_missing_names_on_install=0" };

// dnf logs even a query, so it is given a folder that is thrown away.
const WITH_SCRATCH = `scratch=$(mktemp -d) || exit; trap 'rm -rf "$scratch"' EXIT;`;
const FROM_CACHE = `${WITH_SCRATCH} "$@" --setopt=logdir="$scratch" --cacheonly '${EVERY_REPOSITORY}'`;
const FROM_REPOSITORIES = `${WITH_SCRATCH} "$@" --setopt=logdir="$scratch" --setopt=cachedir="$scratch"`;

function* program(): Asking<"dnf" | "yum"> {
  return (yield* host.probe(["sh", "-c", "command -v dnf"])).rc === 0 ? "dnf" : "yum";
}

const cacheIn = (scratch: string): string[] => [`--setopt=cachedir=${scratch}/cache`];

export const confineTo = (scratch: string): string[] => [
  ...cacheIn(scratch),
  `--setopt=logdir=${scratch}`,
  `--setopt=persistdir=${scratch}/state`,
];

/** Reads the repositories again, however young their cache is. */
export function* makeCache(options: readonly string[] = []): Asking<void> {
  const tool = yield* program();
  const expired = ["--setopt=metadata_expire=0", "--setopt=*.metadata_expire=0"];
  const result = yield* host.probe([tool, "--assumeyes", EVERY_REPOSITORY, ...expired, ...options, "makecache"]);
  if (result.rc !== 0) throw refreshFailure(tool, result, result.err);
}

export const dnfIndex: PackageIndex = {
  locate: "folder=/var/cache/dnf",
  sources: "cat /etc/yum.repos.d/*.repo /etc/dnf/dnf.conf /etc/yum.conf",
  refresh: () => makeCache(),
  refreshInto: (scratch) => makeCache(confineTo(scratch)),
};

/** Asks the cache, and then the repositories if the cache is missing or too old to give an answer. */
function* askIndex(command: string[], scratch: Scratch, isAnswer: (result: RunResult) => boolean): Asking<RunResult> {
  const cache = scratch === undefined ? [] : cacheIn(scratch);
  const result = yield* host.probe(["sh", "-c", FROM_CACHE, "sh", ...command, ...cache]);
  if (isAnswer(result) || scratch !== undefined) return result;
  return yield* host.probe(["sh", "-c", FROM_REPOSITORIES, "sh", ...command]);
}

function* newer(names: readonly string[], scratch: Scratch): Asking<Map<string, string>> {
  const tool = yield* program();
  const result = yield* askIndex([tool, "--quiet", "check-update", ...names], scratch, ({ rc }) => rc !== 1);
  if (result.rc !== 0 && result.rc !== UPDATES_AVAILABLE) throw exitFailure(tool, result);
  // A row is name.arch, version and repository. It wraps after a long name.
  const [table = ""] = result.out.split(/^Obsoleting/m);
  const updates = [...pairsIn(table, /^(\S+\.\w+)\s+(\S+-\S+)\s/gm)];
  return byName(names, (name) => updates.find(([row]) => row === name || row.replace(/\.\w+$/, "") === name)?.[1]);
}

function operandOf({ name, version }: Operation): string {
  return version === undefined
    ? name
    : `${name.replace(ARCHITECTURE, "")}-${version}${ARCHITECTURE.exec(name)?.[0] ?? ""}`;
}

/** An install leaves an installed package alone unless it is given the version, so there an upgrade has one too. */
function commandFor(tool: keyof typeof STRICT, { verb, operations, kept = [] }: Transaction): string[] {
  if (verb !== "install" && kept.length === 0) return [verb, ...operations.map(({ name }) => name)];
  return [STRICT[tool], "install", ...[...operations, ...kept].map(operandOf)];
}

/** Reads the rows under each heading such as "Removing dependent packages:", and the packages that others replace. */
function readTable(table: string): Simulation {
  const rowsUnder = (heading: RegExp): string => table.match(heading)?.join("") ?? "";
  const replaced = table.match(/(?<=^ +replacing +)\S+/gm) ?? [];
  const arriving = rowsUnder(/^(Installing|Upgrading|Updating|Downgrading).*:\n( .*\n)*/gm);
  return {
    installs: pairsIn(arriving, /^ (\S+)\s+\S+\s+(?:0:)?(\S+)/gm),
    removes: [
      ...(rowsUnder(/^Removing.*:\n( .*\n)*/gm).match(/(?<=^ )\S+/gm) ?? []),
      ...replaced.map((name) => name.replace(ARCHITECTURE, "")),
    ],
  };
}

function* simulate(transaction: Transaction, scratch: Scratch): Asking<Simulation> {
  const tool = yield* program();
  // Declining a transaction gives the same status as an error.
  const isResolved = ({ rc, out }: RunResult): boolean => rc === 0 || /^Transaction Summary/m.test(out);
  const result = yield* askIndex([tool, "--assumeno", ...commandFor(tool, transaction)], scratch, isResolved);
  if (isResolved(result)) return readTable(result.out);
  throw result.rc === 1 ? simulationFailure(tool, transaction, result.err) : exitFailure(tool, result);
}

function* perform(transaction: Transaction): Asking<void> {
  const tool = yield* program();
  const change = (command: string[]): Asking<string> =>
    host.change([tool, "--assumeyes", ...command], { mustFinish: true });
  yield* change(commandFor(tool, transaction));
  // yum's install does nothing when a later version is there.
  const moved = transaction.operations.filter(({ verb, found }) => verb === "install" && found !== undefined);
  const now = yield* installedRpms(moved.map(({ name }) => name));
  const later = moved.filter(({ name, version = "" }) => now.get(name)?.spellings.includes(version) === false);
  if (later.length > 0) yield* change(["downgrade", ...later.map(operandOf)]);
}

export const dnf = packageModule({
  description: "Installs, updates or removes RPM packages in one transaction, with dnf or else with yum.",
  versions: "Such as 2.4, or 2.4-1.el9 with the release. An installed package moves up or down to it.",
  index: dnfIndex,
  installed: installedRpms,
  providers: rpmProviders,
  newer,
  simulate,
  perform,
});
