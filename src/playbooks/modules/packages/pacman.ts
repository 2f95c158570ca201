import type { Asking } from "../../../plugin-api/asks.js";
import { exitFailure, host } from "../asks.js";
import { packageModule } from "./base.js";
import { type PackageIndex, refreshFailure } from "./package-index.js";
import { byName, pairsIn, type Scratch, simulationFailure, type Transaction } from "./tool.js";

const PRINT = "--print-format== %n %v";
const PRINTED = /^= (\S+) (\S+)$/gm;

const LOCATE = `setting() { pacman --deptest --verbose | sed -n "s/^$1 *: //p"; }
database=$(setting 'DB Path'); [ "$database" ] || exit 127; folder=$database/sync`;

// pacman may download as a user of its own, who must be able to enter the folder.
const COPY_DATABASE = `${LOCATE}
chmod 711 "$1" && ln -s "$database/local" "$1/local" && mkdir -m 755 "$1/sync" || exit
cp -p "$folder"/*.db* "$1/sync" || true`;

const withoutRepository = (name: string): string => name.slice(name.indexOf("/") + 1);

const pacmanOn = (scratch: Scratch): string[] =>
  scratch === undefined ? ["pacman"] : ["pacman", "--dbpath", scratch, "--logfile", "/dev/null"];

function* synchronise(scratch?: Scratch): Asking<void> {
  const result = yield* host.probe([...pacmanOn(scratch), "--sync", "--refresh", "--noconfirm", "--noprogressbar"]);
  if (result.rc !== 0) throw refreshFailure("pacman", result, result.err);
}

const index: PackageIndex = {
  locate: LOCATE,
  sources: `cat "$(setting 'Conf File')"; ls "$folder"/*.db`,
  refresh: () => synchronise(),
  *refreshInto(scratch) {
    yield* host.output(["sh", "-c", COPY_DATABASE, "sh", scratch]);
    yield* synchronise(scratch);
  },
};

/** The rows that `pacman --query` prints. A row is about a provider if no package has the name. */
function* queryRows(options: readonly string[], names: readonly string[], scratch?: Scratch): Asking<string> {
  const command = [...pacmanOn(scratch), "--query", "--color=never", ...options];
  const result = yield* host.probe([...command, "--", ...names.map(withoutRepository)]);
  if (result.rc === 0 || (result.rc === 1 && !/^error: (?!package .* was not found)/m.test(result.err)))
    return result.out;
  throw exitFailure("pacman", result);
}

function* installedVersions(names: readonly string[]): Asking<Map<string, string>> {
  return pairsIn(yield* queryRows([], names), /^(\S+) (\S+)$/gm);
}

function* providers(names: readonly string[], scratch: Scratch): Asking<Map<string, string>> {
  const found = new Map<string, string>();
  const unmet = (yield* host.probe(["pacman", "--deptest", "--", ...names])).out.split("\n");
  for (const name of names.filter((one) => !unmet.includes(one))) {
    const [provider] = (yield* installedVersions([name])).keys();
    // A package that has the name itself is the one meant.
    const isPackage = (yield* host.probe([...pacmanOn(scratch), "--sync", "--info", "--", name])).rc === 0;
    if (provider !== undefined && !isPackage) found.set(name, provider);
  }
  return found;
}

/** `--upgrades` looks only at the first repository that has the package, which need not be the one named. */
function* newerInRepository(name: string, scratch: Scratch): Asking<string | undefined> {
  const command = [...pacmanOn(scratch), "--sync", "--nodeps", "--nodeps", "--print-format=%v", "--", name];
  const offered = (yield* host.output(command)).trim();
  const [current = ""] = (yield* installedVersions([name])).values();
  return offered !== current && Number(yield* host.output(["vercmp", offered, current])) > 0 ? offered : undefined;
}

function* newer(names: readonly string[], scratch: Scratch): Asking<Map<string, string>> {
  const upgrades = pairsIn(yield* queryRows(["--upgrades"], names, scratch), /^(\S+) \S+ -> (.+)$/gm);
  const found = new Map<string, string>();
  for (const name of names) {
    const first = upgrades.get(withoutRepository(name));
    if (first?.endsWith("[ignored]")) continue;
    const offered = name.includes("/") ? yield* newerInRepository(name, scratch) : first;
    if (offered !== undefined) found.set(name, offered);
  }
  return found;
}

function commandFor({ verb, operations, upgradesSystem }: Transaction, option: string): string[] {
  if (verb === "remove")
    return ["--remove", "--noconfirm", option, "--", ...operations.map(({ name }) => withoutRepository(name))];
  const targets = operations.flatMap(({ verb, name, version }) => {
    // A new dependency that was named would be recorded as wanted for its own sake.
    if (verb === "upgrade") return upgradesSystem && !name.includes("/") ? [] : name;
    return version ? `${name}=${version}` : name;
  });
  return ["--sync", ...(upgradesSystem ? ["--sysupgrade"] : []), "--needed", "--noconfirm", option, "--", ...targets];
}

function* printTargets(transaction: Transaction, scratch: Scratch): Asking<Map<string, string>> {
  const { rc, out, err } = yield* host.probe([...pacmanOn(scratch), ...commandFor(transaction, PRINT)]);
  if (rc !== 0) throw simulationFailure("pacman", transaction, `${err}${out}`);
  return pairsIn(out, PRINTED);
}

export const pacman = packageModule({
  description: "Installs, updates or removes packages in one transaction, with pacman.",
  versions: "Such as 2.4-1, or 2.4 for any release. A repository must offer it.",
  index,
  *installed(names) {
    const versions = yield* installedVersions(names);
    return byName(names, (name) => {
      const version = versions.get(withoutRepository(name));
      return version === undefined ? undefined : { version, spellings: [version, version.replace(/-[^-]*$/, "")] };
    });
  },
  providers,
  newer,
  systemUpgrade: (scratch) => printTargets({ verb: "upgrade", operations: [], upgradesSystem: true }, scratch),
  *simulate(transaction, scratch) {
    const targets = yield* printTargets(transaction, scratch);
    // Unattended, pacman fails rather than remove a package that conflicts or that depends on one of these.
    return { installs: transaction.verb === "remove" ? new Map() : targets, removes: [] };
  },
  perform: (transaction) =>
    host.change(["pacman", ...commandFor(transaction, "--noprogressbar")], { mustFinish: true }),
});
