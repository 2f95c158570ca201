import type { Asking, RunResult } from "../../../plugin-api/asks.js";
import { exitFailure, host } from "../asks.js";
import { packageModule } from "./base.js";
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

function* change(command: string, operand: string): Asking<void> {
  yield* host.change([yield* program(), "--assumeyes", command, operand]);
}

export const dnf = packageModule({
  description: "Installs, updates or removes an RPM package with dnf, or with yum on a host that has no dnf.",
  versions: "Such as 2.4, or 2.4-1.el9 with the release. An installed package moves up or down to it.",
  installed: installedRpm,
  provider: rpmProvider,
  newer,
  *install(name, version) {
    if (version === undefined) return yield* change("install", name);
    yield* change("install", `${name}-${version}`);
    // yum's install does nothing when a later version is there.
    if ((yield* installedRpm(name))?.spellings.includes(version) === false) {
      yield* change("downgrade", `${name}-${version}`);
    }
  },
  upgrade: (name) => change("upgrade", name),
  remove: (name) => change("remove", name),
});
