import type { Asking } from "../../../plugin-api/asks.js";
import { exitFailure, host } from "../asks.js";
import { CallError } from "../contract.js";
import { type Installed, type Operation, packageModule, simulationFailure } from "./base.js";

const APT_ERROR = 100;

const settings = (...pairs: string[]): string[] => pairs.flatMap((pair) => ["-o", pair]);

// Without this option, apt tries an unknown name with a dot or a plus in it as a regular expression.
const EXACT_NAMES = settings("APT::Cmd::Pattern-Only=true");
const CACHE_IN_MEMORY = settings("Dir::Cache::pkgcache=", "Dir::Cache::srcpkgcache=");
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

function commandFor({ verb, name, version }: Operation): string[] {
  if (verb === "remove") return ["remove", "--no-purge", "--", name];
  // The candidate is older only if the host's preferences pin it so.
  if (verb === "upgrade") return ["install", "--only-upgrade", "--allow-downgrades", "--", name];
  return version === undefined
    ? ["install", "--", name]
    : ["install", "--allow-downgrades", "--", `${name}=${version}`];
}

const aptCache = (command: string, name: string): Asking<string> =>
  host.output(["apt-cache", ...EXACT_NAMES, ...CACHE_IN_MEMORY, command, "--", name]);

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

function* installed(name: string): Asking<Installed | undefined> {
  const rows = yield* onDisk([name]);
  if (rows[0] === undefined || name.includes(":") || rows[0].architecture === "all") return rows[0];
  const native = (yield* host.output(["dpkg", "--print-architecture"])).trim();
  const own = rows.find(({ architecture }) => architecture === native);
  if (own) return own;
  // A bare name means a foreign package only when there is no native one.
  const [heading] = (yield* aptCache("policy", name)).split("\n");
  return rows.find(({ architecture }) => heading === `${name}:${architecture}:`);
}

export const apt = packageModule({
  description: "Installs, updates or removes a Debian package. It never refreshes the index, and never purges.",
  versions: "The whole version as dpkg shows it, such as 1:2.4-1. An installed package moves up or down to it.",
  check(name) {
    if (name.endsWith("-")) {
      throw new CallError("apt reads a dash after a name as an order to remove", { hint: "Write `remove: true`." });
    }
  },
  installed,
  *provider(name) {
    const [description = "", providers = ""] = (yield* aptCache("showpkg", name)).split(/^Reverse Provides: *\n/m);
    const isVirtual = /^Versions: *\n\n/m.test(description);
    const names = providers.match(/^\S+/gm);
    return isVirtual && names ? (yield* onDisk(names)).find((row) => !row.unfinished)?.name : undefined;
  },
  *newer(name) {
    return /^ +Candidate: ([^\s(]+)$/m.exec(yield* aptCache("policy", name))?.[1];
  },
  *simulate(operation) {
    const options = ["--simulate", "--yes", "--quiet", ...EXACT_NAMES, ...CACHE_IN_MEMORY, ...NO_LOG];
    const result = yield* host.probe(["apt-get", ...options, ...commandFor(operation)]);
    if (result.rc === APT_ERROR) throw simulationFailure("apt", operation, result.err);
    if (result.rc !== 0) throw exitFailure("apt-get", result);
    return result.out.match(/(?<=^(?:Remv|Purg) )\S+/gm) ?? [];
  },
  *perform(operation) {
    // Any other unfinished state only needs configuring, which a plain install does.
    const repairs = operation.verb === "install" && (yield* installed(operation.name))?.unfinished === "half-installed";
    const options = ["--yes", "--quiet", ...EXACT_NAMES, ...UNATTENDED, ...(repairs ? ["--reinstall"] : [])];
    yield* host.change(["apt-get", ...options, ...commandFor(operation)], { env: NO_PROMPTS, mustFinish: true });
  },
});
