import type { Asking } from "../../../plugin-api/asks.js";
import { exitFailure, host } from "../asks.js";
import { CallError } from "../contract.js";
import { aptIndex, CACHE_IN_MEMORY, listsIn, settings } from "./apt-index.js";
import { packageModule } from "./base.js";
import { byName, type Installed, pairsIn, type Scratch, simulationFailure, type Transaction } from "./tool.js";

const APT_ERROR = 100;

// Without this option, apt tries an unknown name with a dot or a plus in it as a regular expression.
const EXACT_NAMES = settings("APT::Cmd::Pattern-Only=true");
const NO_LOG = settings("Dir::Log::Planner=");
const UNATTENDED = settings(
  "Dpkg::Options::=--force-confdef",
  "Dpkg::Options::=--force-confold",
  "Dpkg::Use-Pty=false",
  "DPkg::Lock::Timeout=120",
);
const NO_PROMPTS = {
  DEBIAN_FRONTEND: "noninteractive",
  APT_LISTCHANGES_FRONTEND: "none",
  APT_LISTBUGS_FRONTEND: "none",
  UCF_FORCE_CONFFOLD: "1",
};

function commandFor({ verb, operations, kept = [] }: Transaction): string[] {
  const operands = [...operations, ...kept].map(({ verb, name, version }) =>
    verb === "install" && version !== undefined ? `${name}=${version}` : name,
  );
  if (verb === "remove") return ["remove", "--no-purge", "--", ...operands];
  const options = verb === "upgrade" ? ["--only-upgrade"] : [];
  // The candidate of an upgrade is older only if the host's preferences pin it so.
  if (operations.some(({ version }) => version !== undefined)) options.push("--allow-downgrades");
  // Any other unfinished state only needs configuring, which a plain install does.
  if (operations.some(({ found }) => found?.unfinished === "half-installed")) options.push("--reinstall");
  return ["install", ...options, "--", ...operands];
}

const reading = (scratch: Scratch): string[] => [
  ...EXACT_NAMES,
  ...CACHE_IN_MEMORY,
  ...(scratch === undefined ? [] : listsIn(scratch)),
];

const aptCache = (command: string, names: readonly string[], scratch?: Scratch): Asking<string> =>
  host.output(["apt-cache", ...reading(scratch), command, "--", ...names]);

/** apt names a package with its architecture only if that is foreign. This finds it whichever way the task names it. */
const entryFor = (entries: ReadonlyMap<string, string>, name: string): string | undefined =>
  entries.get(name) ??
  entries.get(name.replace(/:.*/, "")) ??
  [...entries].find(([printed]) => printed.startsWith(`${name}:`))?.[1];

interface Row extends Installed {
  readonly name: string;
  readonly architecture: string;
}

/** The packages whose files dpkg has on disk. A package that left only its configuration is not among them. */
function* onDisk(names: readonly string[]): Asking<Row[]> {
  const format = "${Package} ${Architecture} ${Status} ${Version}\\n";
  const result = yield* host.probe(["dpkg-query", "--show", `--showformat=${format}`, "--", ...names]);
  if (result.rc > 1) throw exitFailure("dpkg-query", result);
  return result.out.split("\n").flatMap((line): Row[] => {
    const [name = "", architecture = "", selection, error, state, version = ""] = line.split(" ");
    if (state === undefined || state === "not-installed" || state === "config-files") return [];
    const unfinished = error === "reinstreq" ? "half-installed" : state === "installed" ? undefined : state;
    return [{ name, architecture, version, spellings: [version], unfinished, isHeld: selection === "hold" }];
  });
}

function* installed(names: readonly string[]): Asking<Map<string, Installed>> {
  const rows = yield* onDisk(names);
  const hasArchitecture = rows.some(({ name, architecture }) => architecture !== "all" && names.includes(name));
  const native = hasArchitecture ? (yield* host.output(["dpkg", "--print-architecture"])).trim() : "all";
  const exact = (wanted: string): Row | undefined =>
    rows.find(
      ({ name, architecture }) =>
        wanted === `${name}:${architecture}` || (wanted === name && [native, "all"].includes(architecture)),
    );
  // A bare name means a foreign package only when there is no native one.
  const foreign = names.filter((name) => !exact(name) && rows.some((row) => row.name === name));
  const meant = pairsIn(foreign.length > 0 ? yield* aptCache("policy", foreign) : "", /^([^\s:]+):(\S+):$/gm);
  return byName(names, (name) => exact(name) ?? exact(`${name}:${meant.get(name)}`));
}

function* providers(names: readonly string[], scratch: Scratch): Asking<Map<string, string>> {
  const offers = new Map<string, string[]>();
  for (const section of (yield* aptCache("showpkg", names, scratch)).split(/^Package: /m)) {
    const [, virtual] = /^(\S+)\nVersions: *\n\n/.exec(section) ?? [];
    const providing = section.split(/^Reverse Provides: *\n/m)[1]?.match(/^\S+/gm);
    if (virtual !== undefined && providing) offers.set(virtual, providing);
  }
  const rows = offers.size > 0 ? yield* onDisk([...offers.values()].flat()) : [];
  const provides = (name: string, row: Row): boolean =>
    offers.get(name)?.some((offer) => [row.name, `${row.name}:${row.architecture}`].includes(offer)) === true;
  return byName(names, (name) => rows.find((row) => !row.unfinished && provides(name, row))?.name);
}

export const apt = packageModule({
  description: "Installs, updates or removes Debian packages in one transaction. It never purges.",
  versions: "The whole version as dpkg shows it, such as 1:2.4-1. An installed package moves up or down to it.",
  index: aptIndex,
  check(name) {
    if (name.endsWith("-")) {
      throw new CallError("apt reads a dash after a name as an order to remove", { hint: "Write `remove: true`." });
    }
  },
  installed,
  providers,
  *newer(names, scratch) {
    const policy = yield* aptCache("policy", names, scratch);
    const candidates = pairsIn(policy, /^(\S+):\n.*\n +Candidate: ([^\s(]+)$/gm);
    return byName(names, (name) => entryFor(candidates, name));
  },
  *simulate(transaction, scratch) {
    const options = ["--simulate", "--yes", "--quiet", ...reading(scratch), ...NO_LOG];
    const result = yield* host.probe(["apt-get", ...options, ...commandFor(transaction)]);
    if (result.rc === APT_ERROR) throw simulationFailure("apt", transaction, result.err);
    if (result.rc !== 0) throw exitFailure("apt-get", result);
    return {
      installs: pairsIn(result.out, /^(?:Inst|Conf) (\S+) (?:\[\S+\] )?\((\S+)/gm),
      removes: result.out.match(/(?<=^(?:Remv|Purg) )\S+/gm) ?? [],
    };
  },
  perform(transaction) {
    const options = ["--yes", "--quiet", ...EXACT_NAMES, ...UNATTENDED];
    return host.change(["apt-get", ...options, ...commandFor(transaction)], { env: NO_PROMPTS, mustFinish: true });
  },
});
