import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { failure } from "../../diagnostics/diagnostic.js";
import type { Workspace } from "../../host/project.js";
import type { RunSettings } from "../../playbooks/run/settings.js";
import type { PlaybookOptions } from "../options.js";
import { flagOf, givenOptions } from "../targets.js";

const DEFAULT_THREADS = 20;
const HIGHEST_PORT = 65_535;
const SSH_OPTIONS = ["user", "port", "sshConfig", "forwardAgent", "askLoginPassword", "maxConnections"];

/** The SSH flags that were given. Variables such as `JET_SSH_USER` do not count, as they may be set for every run. */
export const sshFlagsIn = (options: PlaybookOptions): string[] => givenOptions(options, SSH_OPTIONS).map(flagOf);

/** The options, with Jet's variables and the defaults filled in. Throws if one of them will not do. */
export function runSettings(options: PlaybookOptions, workspace: Workspace): Omit<RunSettings, "isPlanning"> {
  const { limitHosts, limitGroups, tags, notify, user, sudo, sshConfig, batchSize } = options;
  // An empty value, as from an unset variable in a script, must not silently select another user.
  for (const [name, value] of Object.entries({ user, sudo, sshConfig }))
    if (value?.trim() === "")
      throw failure("bad-flag", `${flagOf(name)} is empty.`, { hint: "Give it a value, or leave it out." });
  return {
    limitHosts,
    limitGroups,
    tags,
    notify,
    sudo,
    batchSize,
    user: user ?? (workspace.variables.JET_SSH_USER || undefined),
    port: options.port ?? wholeNumberIn("JET_SSH_PORT", workspace, HIGHEST_PORT),
    threads: options.threads ?? wholeNumberIn("JET_THREADS", workspace) ?? DEFAULT_THREADS,
    sshConfig: findSshConfig(sshConfig, workspace),
    timeoutSeconds: options.timeout,
    allowsLocalDelegation: options.allowLocalhostDelegation,
    showsPrivateFiles: options.showSecrets,
    showsResults: options.verbose,
  };
}

function wholeNumberIn(variable: string, { variables }: Workspace, most?: number): number | undefined {
  const text = variables[variable];
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= (most ?? Number.MAX_SAFE_INTEGER)) return Number(text);
  throw failure("bad-flag", `${variable} is "${text}", which is not valid.`, {
    hint: `Set it to a whole number from 1${most === undefined ? " up" : ` to ${most}`}, or unset it.`,
  });
}

function findSshConfig(sshConfig: string | undefined, { directory }: Workspace): string | undefined {
  if (sshConfig === undefined || sshConfig === "none") return sshConfig;
  const path = resolve(directory, sshConfig);
  if (existsSync(path)) return path;
  throw failure("bad-flag", `--ssh-config names ${sshConfig}, which does not exist.`, { hint: "Check the path." });
}
