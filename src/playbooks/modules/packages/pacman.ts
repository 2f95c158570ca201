import type { Asking } from "../../../plugin-api/asks.js";
import { exitFailure, host } from "../asks.js";
import { type Operation, packageModule, simulationFailure } from "./base.js";

const withoutRepository = (name: string): string => name.slice(name.indexOf("/") + 1);

/** The words of the row that `pacman --query` prints. The row is about a provider if no package has the name. */
function* queryRow(options: readonly string[], name: string): Asking<string[]> {
  const result = yield* host.probe(["pacman", "--query", "--color=never", ...options, "--", withoutRepository(name)]);
  if (result.rc === 0) return result.out.trim().split(/\s+/);
  if (result.rc === 1 && !/^error: (?!package .* was not found)/m.test(result.err)) return [];
  throw exitFailure("pacman", result);
}

/** `--upgrades` looks only at the first repository that has the package, which need not be the one named. */
function* newerInRepository(name: string): Asking<string | undefined> {
  const result = yield* host.probe(["pacman", "--sync", "--nodeps", "--nodeps", "--print-format=%v", "--", name]);
  if (result.rc !== 0) throw exitFailure("pacman", result);
  const offered = result.out.trim();
  const [, current = ""] = yield* queryRow([], name);
  return offered !== current && Number(yield* host.output(["vercmp", offered, current])) > 0 ? offered : undefined;
}

function commandFor({ verb, name, version }: Operation, option: string): string[] {
  if (verb === "remove") return ["pacman", "--remove", "--noconfirm", option, "--", withoutRepository(name)];
  return ["pacman", "--sync", "--needed", "--noconfirm", option, "--", version ? `${name}=${version}` : name];
}

export const pacman = packageModule({
  description: "Installs, updates or removes one package with pacman. It never refreshes the sync databases.",
  versions: "Such as 2.4-1, or 2.4 for any release. A repository must offer it.",
  *installed(name) {
    const [found, version = ""] = yield* queryRow([], name);
    if (found !== withoutRepository(name)) return undefined;
    return { version, spellings: [version, version.replace(/-[^-]*$/, "")] };
  },
  *provider(name) {
    const [provider] = yield* queryRow([], name);
    if (provider === undefined) return undefined;
    // A package that has the name itself is the one meant.
    return (yield* host.probe(["pacman", "--sync", "--info", "--", name])).rc === 0 ? undefined : provider;
  },
  *newer(name) {
    const [, , , offered, remark] = yield* queryRow(["--upgrades"], name);
    if (remark === "[ignored]") return undefined;
    return name.includes("/") ? yield* newerInRepository(name) : offered;
  },
  *simulate(operation) {
    const { rc, out, err } = yield* host.probe(commandFor(operation, "--print"));
    if (rc !== 0) throw simulationFailure("pacman", operation, `${err}${out}`);
    // Unattended, pacman fails rather than remove a package that conflicts or that depends on this one.
    return [];
  },
  perform: (operation) => host.change(commandFor(operation, "--noprogressbar"), { mustFinish: true }),
});
