import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { failure } from "../../diagnostics/diagnostic.js";
import { Connections } from "../../playbooks/connections/connections.js";
import { Inventory } from "../../playbooks/inventory/inventory.js";
import type { Hosts, RunSettings } from "../../playbooks/run/context.js";
import type { PlaybookEvent, Recap } from "../../playbooks/run/events.js";
import { Runner, readExtraVariables } from "../../playbooks/runner.js";
import type { Invocation } from "../invocation.js";
import { printDiagnostics, printJson } from "../print.js";
import { withSurroundings } from "../surroundings.js";
import { LiveHosts } from "./live-hosts.js";
import type { PlaybookOptions } from "./options.js";
import { readPasswords } from "./passwords.js";
import { printFailures } from "./print-failures.js";
import { Transcript } from "./transcript.js";

const DEFAULT_THREADS = 20;

interface Request {
  readonly playbooks: readonly string[];
  readonly isPlanning: boolean;
  /** In place of real connections. */
  readonly hosts?: Hosts | undefined;
  readonly onEvent?: (event: PlaybookEvent) => void;
}

/** Checks the playbooks, runs them and prints what happens. The exit code is 1 if a host fails. */
export function runPlaybooks(invocation: Invocation<PlaybookOptions>, request: Request): Promise<Recap> {
  const { options, report } = invocation;
  // No host, inventory program or template may see it.
  const { KOMBUSTION_SUDO_PASSWORD: sudoPassword, ...variables } = invocation.workspace.variables;
  const workspace = { ...invocation.workspace, variables };
  return withSurroundings({ ...invocation, workspace }, async (surroundings) => {
    const searched = (given: string[] = [], variable = ""): string[] => [
      ...given,
      ...variable.split(":").filter(Boolean),
    ];
    const job = {
      ...{ playbooks: request.playbooks, surroundings, settings: settingsOf(invocation, request.isPlanning) },
      extraVariables: (options.extraVars ?? []).map((given) => readExtraVariables(given, workspace.directory, report)),
      paths: {
        roles: searched(options.roles, variables.JET_ROLES_PATH),
        modules: searched(options.modules, variables.JET_MODULES_PATH),
      },
      inventory:
        options.inventory === undefined
          ? Inventory.local()
          : await (await import("../../playbooks/inventory/read.js")).readInventory(
              options.inventory,
              workspace,
              report,
            ),
    };
    const runner = await Runner.load(job, report);
    printDiagnostics(report.take(), options.verbose === true);
    const live = new LiveHosts();
    const connections = new Connections({
      ...{ env: variables, sshConfig: sshConfigOf(invocation), forwardsAgent: options.forwardAgent },
      ...(await readPasswords(options, sudoPassword, live)),
      mostOpen: options.maxConnections,
    });
    const transcript = options.json ? undefined : new Transcript(request.isPlanning);
    const recap = await untilInterrupted(connections, (signal) =>
      runner.run(request.hosts ?? connections, signal, (event) => {
        live.follow(event);
        if (transcript === undefined) printJson(event, 0);
        transcript?.follow(event);
        printFailures(event, options.verbose === true);
        request.onEvent?.(event);
      }),
    ).finally(() => live.close());
    if (recap.failed.length > 0 || recap.stopped !== undefined) process.exitCode = 1;
    return recap;
  });
}

function settingsOf({ options }: Invocation<PlaybookOptions>, isPlanning: boolean): RunSettings {
  const { limitHosts, limitGroups, tags, notify, user, port, sudo, batchSize, threads = DEFAULT_THREADS } = options;
  return {
    ...{ isPlanning, limitHosts, limitGroups, tags, notify, user: user || undefined, port, sudo, batchSize, threads },
    timeoutSeconds: options.timeout,
    allowsLocalDelegation: options.allowLocalhostDelegation,
    showsResults: options.verbose,
  };
}

function sshConfigOf({ options: { sshConfig }, workspace }: Invocation<PlaybookOptions>): string | undefined {
  if (sshConfig === undefined || sshConfig === "none") return sshConfig;
  const path = resolve(workspace.directory, sshConfig);
  if (existsSync(path)) return path;
  throw failure("bad-flag", `--ssh-config names ${sshConfig}, which does not exist.`, { hint: "Check the path." });
}

/** The first Ctrl-C stops what runs on the hosts, and the recap follows. A second ends the command. */
async function untilInterrupted<T>(connections: Connections, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const interruption = new AbortController();
  const stop = (): void => {
    interruption.abort();
    void connections.abort();
  };
  process.once("SIGINT", stop).once("SIGTERM", stop);
  try {
    return await work(interruption.signal);
  } finally {
    process.off("SIGINT", stop).off("SIGTERM", stop);
    await connections.abort();
  }
}
