import type { Asking, RunResult } from "../../../plugin-api/asks.js";
import { exitFailure, host } from "../asks.js";
import { packageModule } from "./base.js";
import { type PackageIndex, refreshFailure } from "./package-index.js";
import { installedRpms, rpmProviders } from "./rpm.js";
import { byName, type Scratch, type Simulation, simulationFailure, type Transaction } from "./tool.js";

// Besides 0: a reboot is needed (102), zypper updated itself (103), an unreachable repository was skipped (106).
const SUCCESSES = [0, 102, 103, 106];
const NOT_INSTALLED = 127;

const ENTITIES: Readonly<Record<string, string>> = { apos: "'", quot: '"', lt: "<", gt: ">", amp: "&" };

export const NO_LOG = { ZYPP_LOGFILE: "/dev/null" };

const cacheIn = (scratch: Scratch): string[] => (scratch === undefined ? [] : ["--cache-dir", scratch]);

/** Runs a command line that has `refresh` in it. A key that rpm does not know is refused. */
export function* zypperRefresh(words: readonly string[], env: Readonly<Record<string, string>> = {}): Asking<void> {
  const result = yield* host.probe(["zypper", "--non-interactive", "--quiet", ...words], {
    env: { ZYPP_LOCK_TIMEOUT: "120", ...env },
  });
  if (result.rc !== 0) throw refreshFailure("zypper", result);
}

export const zypperIndex: PackageIndex = {
  locate: "folder=/var/cache/zypp",
  sources: 'cat /etc/zypp/repos.d/*.repo; ls "$folder/raw"',
  refresh: () => zypperRefresh(["refresh"]),
  refreshInto: (scratch) => zypperRefresh([...cacheIn(scratch), "refresh"], NO_LOG),
};

function commandFor({ verb, operations }: Transaction, options: readonly string[] = []): string[] {
  const operands = operations.map(({ name, version }) => (verb === "install" && version ? `${name}=${version}` : name));
  const isPinned = operations.some((one) => one.verb === "install" && one.version !== undefined);
  return [verb === "upgrade" ? "update" : verb, ...(isPinned ? ["--oldpackage"] : []), ...options, "--", ...operands];
}

const askIndex = (command: readonly string[], scratch: Scratch): Asking<RunResult> =>
  host.probe(["zypper", "--non-interactive", "--no-refresh", "--xmlout", ...cacheIn(scratch), ...command], {
    env: NO_LOG,
  });

/** The name, architecture and version in each element with this tag. */
function packagesIn(xml: string, tag: string): { name: string; arch: string; edition: string }[] {
  return Array.from(xml.matchAll(new RegExp(`<${tag} [^>]*>`, "g")), ([element]) => {
    const attribute = (key: string): string => new RegExp(` ${key}="([^"]*)"`).exec(element)?.[1] ?? "";
    return { name: attribute("name"), arch: attribute("arch"), edition: attribute("edition") };
  });
}

function* simulate(transaction: Transaction, scratch: Scratch): Asking<Simulation> {
  const result = yield* askIndex(commandFor(transaction, ["--dry-run"]), scratch);
  if (result.rc === NOT_INSTALLED) throw exitFailure("zypper", result);
  if (!SUCCESSES.includes(result.rc)) {
    const words = result.out.match(/(?<=<message type="error">|<description>)[^<]+/g) ?? [result.err];
    const text = words.join("\n").replace(/&(\w+);/g, (entity, name) => ENTITIES[name] ?? entity);
    throw simulationFailure("zypper", transaction, text);
  }
  const within = (lists: RegExp) => packagesIn(result.out.match(lists)?.join("") ?? "", "solvable");
  const arriving = within(/<to-(install|upgrade|downgrade)>.*?<\/to-\1>/gs);
  return {
    installs: new Map(arriving.map(({ name, edition }) => [name, edition])),
    removes: within(/<to-remove>.*?<\/to-remove>/gs).map(({ name }) => name),
  };
}

function* perform(transaction: Transaction): Asking<void> {
  const result = yield* host.attempt(["zypper", "--non-interactive", ...commandFor(transaction)], { mustFinish: true });
  if (!SUCCESSES.includes(result.rc)) throw exitFailure("zypper", result);
}

function* newer(names: readonly string[], scratch: Scratch): Asking<Map<string, string>> {
  const result = yield* askIndex(["list-updates"], scratch);
  if (!SUCCESSES.includes(result.rc)) throw exitFailure("zypper", result);
  const updates = packagesIn(result.out, "update");
  return byName(names, (given) => updates.find(({ name, arch }) => [name, `${name}.${arch}`].includes(given))?.edition);
}

export const zypper = packageModule({
  description: "Installs, updates or removes RPM packages in one transaction, with zypper.",
  versions: "Such as 2.4-1.2, or 2.4 for any release. An installed package moves up or down to it.",
  index: zypperIndex,
  installed: installedRpms,
  providers: rpmProviders,
  newer,
  simulate,
  perform,
});
