import type { Asking } from "../../../plugin-api/asks.js";
import { exitFailure, host } from "../asks.js";
import { CallError } from "../contract.js";
import { type Installed, packageModule, simulationFailure } from "./base.js";

const UNATTENDED = {
  env: {
    NONINTERACTIVE: "1",
    HOMEBREW_NO_AUTO_UPDATE: "1",
    HOMEBREW_NO_ENV_HINTS: "1",
    // brew would otherwise remove formulae that nothing depends on, which no plan has shown.
    HOMEBREW_NO_AUTOREMOVE: "1",
  },
};

// Without --force, older versions would stay and the formula would still be installed.
const COMMANDS = { install: ["install"], upgrade: ["upgrade"], remove: ["uninstall", "--force"] };

/** The part of `brew info --json=v2` that is used. */
interface Info {
  readonly formulae?: readonly {
    readonly installed: readonly { readonly version: string }[];
    readonly versions: { readonly stable: string | null };
    readonly revision: number;
    readonly outdated: boolean;
    readonly pinned: boolean;
  }[];
  readonly casks?: readonly {
    readonly installed: string | null;
    readonly version: string;
    readonly outdated: boolean;
  }[];
}

function parseInfo(json: string): Info {
  try {
    return JSON.parse(json) as Info;
  } catch {
    throw new CallError("brew info did not print JSON", { detail: json.slice(0, 200) });
  }
}

function* inspect(name: string): Asking<(Installed & { newer: string | undefined }) | undefined> {
  const result = yield* host.probe(["brew", "info", "--json=v2", name], UNATTENDED);
  // An unknown formula counts as not installed, because an earlier task may add its tap.
  if (result.rc === 1 && /No available (formula|cask)|No formulae or casks found/i.test(result.err)) return undefined;
  if (result.rc !== 0) throw exitFailure("brew", result);
  const { formulae: [formula] = [], casks: [cask] = [] } = parseInfo(result.out);
  if (formula) {
    const version = formula.installed.at(-1)?.version;
    const offered = `${formula.versions.stable ?? "HEAD"}${formula.revision > 0 ? `_${formula.revision}` : ""}`;
    if (version === undefined) return undefined;
    return { version, spellings: [], isHeld: formula.pinned, newer: formula.outdated ? offered : undefined };
  }
  if (!cask?.installed) return undefined;
  return { version: cask.installed, spellings: [], newer: cask.outdated ? cask.version : undefined };
}

export const homebrew = packageModule({
  description: "Installs, updates or removes a Homebrew formula or cask. It never runs brew update.",
  versions: "Chooses the formula name@version, such as 16 for postgresql@16.",
  versionedName: (name, version) => `${name}@${version}`,
  installed: inspect,
  *newer(name) {
    return (yield* inspect(name))?.newer;
  },
  *simulate(operation) {
    // An install adds the tap that a name such as acme/tools/demo needs.
    if (operation.verb === "install" && !operation.name.includes("/")) {
      const { rc, err } = yield* host.probe(["brew", "info", "--json=v2", operation.name], UNATTENDED);
      if (rc !== 0) throw simulationFailure("brew", operation, err);
    }
    // brew fails rather than remove a formula that conflicts or that depends on this one.
    return [];
  },
  perform: ({ verb, name }) => host.change(["brew", ...COMMANDS[verb], name], { ...UNATTENDED, mustFinish: true }),
});
