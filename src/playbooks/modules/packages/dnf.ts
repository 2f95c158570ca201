import type { Asking, RunResult } from "../../../plugin-api/asks.js";
import { exitFailure, host } from "../asks.js";
import { type Operation, packageModule, simulationFailure } from "./base.js";
import { installedRpm, rpmProvider } from "./rpm.js";

const UPDATES_AVAILABLE = 100;

// dnf logs even a query, so it is given a folder that is thrown away.
const WITH_SCRATCH = `scratch=$(mktemp -d) || exit; trap 'rm -rf "$scratch"' EXIT;`;
const FROM_CACHE = `${WITH_SCRATCH} "$@" --setopt=logdir="$scratch" --cacheonly --setopt='*.skip_if_unavailable=0'`;
const FROM_REPOSITORIES = `${WITH_SCRATCH} "$@" --setopt=logdir="$scratch" --setopt=cachedir="$scratch"`;

function* program(): Asking<"dnf" | "yum"> {
  return (yield* host.probe(["sh", "-c", "command -v dnf"])).rc === 0 ? "dnf" : "yum";
}

function* newer(name: string): Asking<string | undefined> {
  const tool = yield* program();
  const check = (script: string): Asking<RunResult> =>
    host.probe(["sh", "-c", script, "sh", tool, "--quiet", "check-update", name]);
  let result = yield* check(FROM_CACHE);
  // A repository that has never been read has no cache.
  if (result.rc === 1) result = yield* check(FROM_REPOSITORIES);
  if (result.rc === 0) return undefined;
  if (result.rc !== UPDATES_AVAILABLE) throw exitFailure(tool, result);
  // A row is name.arch, version and repository. It wraps after a long name.
  const [updates = ""] = result.out.split(/^Obsoleting/m);
  return /^\S+\.\w+\s+(\S+-\S+)\s/m.exec(updates)?.[1];
}

const operandOf = ({ name, version }: Operation): string => (version === undefined ? name : `${name}-${version}`);

/** The rows under each heading such as "Removing dependent packages:", and the packages that others replace. */
function removedIn(table: string): string[] {
  const sections = table.match(/^Removing.*:\n( .*\n)*/gm) ?? [];
  const replaced = table.match(/(?<=^ +replacing +)\S+/gm) ?? [];
  return [
    ...(sections.join("").match(/(?<=^ )\S+/gm) ?? []),
    ...replaced.map((name) => name.replace(/\.(noarch|x86_64|i686|aarch64|ppc64le|s390x|riscv64)$/, "")),
  ];
}

function* simulate(operation: Operation): Asking<string[]> {
  const tool = yield* program();
  const decline = (script: string): Asking<RunResult> =>
    host.probe(["sh", "-c", script, "sh", tool, "--assumeno", operation.verb, operandOf(operation)]);
  // Declining a transaction gives the same status as an error.
  const isResolved = ({ rc, out }: RunResult): boolean => rc === 0 || /^Transaction Summary/m.test(out);
  let result = yield* decline(FROM_CACHE);
  // The cache may be missing, or older than the index that an install would read.
  if (!isResolved(result)) result = yield* decline(FROM_REPOSITORIES);
  if (isResolved(result)) return removedIn(result.out);
  throw result.rc === 1 ? simulationFailure(tool, operation, result.err) : exitFailure(tool, result);
}

function* perform(operation: Operation): Asking<void> {
  const { verb, name, version } = operation;
  const tool = yield* program();
  const change = (command: string): Asking<string> =>
    host.change([tool, "--assumeyes", command, operandOf(operation)], { mustFinish: true });
  yield* change(verb);
  // yum's install does nothing when a later version is there.
  if (version !== undefined && (yield* installedRpm(name))?.spellings.includes(version) === false) {
    yield* change("downgrade");
  }
}

export const dnf = packageModule({
  description: "Installs, updates or removes an RPM package with dnf, or with yum on a host that has no dnf.",
  versions: "Such as 2.4, or 2.4-1.el9 with the release. An installed package moves up or down to it.",
  installed: installedRpm,
  provider: rpmProvider,
  newer,
  simulate,
  perform,
});
