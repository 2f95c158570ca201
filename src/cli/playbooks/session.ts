import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { failure } from "../../diagnostics/diagnostic.js";
import type { Report } from "../../diagnostics/report.js";
import type { Surroundings } from "../../functions/engine.js";
import { Connections } from "../../playbooks/connections/connections.js";
import type { Inventory } from "../../playbooks/inventory/inventory.js";
import type { Hosts, RunSettings } from "../../playbooks/run/context.js";
import type { PlaybookEvent, Recap } from "../../playbooks/run/events.js";
import type { Selected } from "../../playbooks/run/select.js";
import { type Job, Runner, readExtraVariables } from "../../playbooks/runner.js";
import { needsHost } from "../../playbooks/tasks/traits.js";
import type { Layer } from "../../playbooks/variables/layer.js";
import type { Invocation } from "../invocation.js";
import { printDiagnostics, printJson } from "../print.js";
import { onStopRequest } from "../signals.js";
import { LiveHosts } from "./live-hosts.js";
import type { PlaybookOptions } from "./options.js";
import { readPasswords } from "./passwords.js";
import { printFailures, repeatFinder, withHost } from "./print-failures.js";
import { Transcript } from "./transcript.js";

const DEFAULT_THREADS = 20;
const DEFAULT_MAX_CONNECTIONS = 256;

export interface Performance {
  readonly isPlanning: boolean;
  /** `failures` prints only those, on stderr. */
  readonly prints: "transcript" | "json" | "failures" | "nothing";
  /** In place of real connections. */
  readonly hosts?: Hosts | undefined;
  readonly onEvent?: ((event: PlaybookEvent) => void) | undefined;
}

/** No host, inventory program or template may see the sudo password. */
export function takeSudoPassword<Options>(invocation: Invocation<Options>): [Invocation<Options>, string | undefined] {
  const { KOMBUSTION_SUDO_PASSWORD: password, ...variables } = invocation.workspace.variables;
  return [{ ...invocation, workspace: { ...invocation.workspace, variables } }, password];
}

/** Runs playbooks one after another with a command's flags. Passwords are asked for once. */
export class PlaybookSession {
  readonly #extraVariables: readonly Layer[];
  readonly #sshConfig: string | undefined;
  #passwords: ReturnType<typeof readPasswords> | undefined;
  #live: LiveHosts | undefined;

  constructor(
    private readonly invocation: Invocation<PlaybookOptions>,
    private readonly surroundings: Surroundings,
    private readonly sudoPassword: string | undefined,
  ) {
    const { options, workspace, report } = invocation;
    refuseEmptyFlags(invocation);
    this.#sshConfig = sshConfigOf(invocation);
    this.#extraVariables = (options.extraVars ?? []).map((one) => readExtraVariables(one, workspace.directory, report));
  }

  /** `--extra-vars` beats `variables`. */
  job(playbooks: readonly string[], inventory: Inventory, ...variables: Layer[]): Job {
    const { options, workspace } = this.invocation;
    const searched = (given: string[] = [], variable = ""): string[] => [
      ...given,
      ...variable.split(":").filter(Boolean),
    ];
    return {
      ...{ playbooks, inventory, surroundings: this.surroundings },
      extraVariables: [...variables, ...this.#extraVariables],
      paths: {
        roles: searched(options.roles, workspace.variables.JET_ROLES_PATH),
        modules: searched(options.modules, workspace.variables.JET_MODULES_PATH),
      },
    };
  }

  /** Checks the playbooks, runs them and prints what happens. */
  async perform(job: Job, { isPlanning, prints, hosts, onEvent }: Performance, report: Report): Promise<Recap> {
    const { options, workspace } = this.invocation;
    const isVerbose = options.verbose === true;
    const settings = {
      ...settingsOf(options, isPlanning),
      sshConfig: this.#sshConfig,
      isSimulated: hosts !== undefined,
    };
    const runner = await Runner.load(job, settings, report);
    if (options.maxConnections === undefined) noteRepeatedLogins(runner.selected, settings, report);
    if (prints !== "nothing") printDiagnostics(report.take(), isVerbose);
    const live = new LiveHosts();
    this.#live = live;
    this.#passwords ??= readPasswords(options, this.sudoPassword, (ask) => (this.#live ?? live).pausedFor(ask));
    const connections = new Connections({
      ...{ env: workspace.variables, sshConfig: this.#sshConfig, forwardsAgent: options.forwardAgent },
      ...(await this.#passwords),
      mostOpen: options.maxConnections ?? DEFAULT_MAX_CONNECTIONS,
    });
    const transcript = prints === "transcript" ? new Transcript(isPlanning) : undefined;
    const isRepeat = repeatFinder();
    return untilInterrupted(connections, (signal) =>
      runner.run(hosts ?? connections, signal, (event) => {
        live.follow(event);
        if (prints === "json") printJson(event, 0);
        transcript?.follow(event);
        if (prints !== "nothing" && !isRepeat(event)) printFailures(event, isVerbose);
        else if (event.event === "diagnostic" && prints === "nothing" && !isRepeat(event))
          report.add([withHost(event.diagnostic, event.host)]);
        onEvent?.(event);
      }),
    ).finally(() => live.close());
  }

  /** The same, giving every event. The last is the recap. */
  async record(job: Job, performance: Performance, report: Report): Promise<PlaybookEvent[]> {
    const events: PlaybookEvent[] = [];
    await this.perform(job, { ...performance, onEvent: (event) => void events.push(forReview(event)) }, report);
    return events;
  }
}

/** A command that counts as no change still runs, so a plan's reviewer must see it, and `--expect` compare it. */
function forReview(event: PlaybookEvent): PlaybookEvent {
  return event.event === "result" && event.notRun ? { ...event, status: "executed" } : event;
}

/** An unset variable in a script must not change who acts. */
function refuseEmptyFlags({ options, givenFlags }: Invocation<PlaybookOptions>): void {
  const values = { "--user": options.user, "--sudo": options.sudo, "--ssh-config": options.sshConfig };
  for (const [flag, value] of Object.entries(values))
    if (value?.trim() === "" && givenFlags.some(({ name }) => name === flag))
      throw failure("bad-flag", `${flag} is empty.`, { hint: "Give it a value, or leave it out." });
}

function noteRepeatedLogins(selected: readonly Selected[], { batchSize }: RunSettings, report: Report): void {
  const sizes = selected
    .filter(({ steps }) => steps.slice(1).some(({ task }) => needsHost(task)))
    .map(({ play, hosts }) => Math.min(hosts.length, play.batchSize ?? batchSize ?? hosts.length));
  const most = Math.max(0, ...sizes);
  if (most <= DEFAULT_MAX_CONNECTIONS) return;
  const cause = `${most} hosts share ${DEFAULT_MAX_CONNECTIONS} connections, so some log in again for each task.`;
  report.note("notice", `${cause} To spare that, pass --max-connections ${most}.`);
}

function settingsOf(options: Invocation<PlaybookOptions>["options"], isPlanning: boolean): RunSettings {
  const { limitHosts, limitGroups, tags, notify, user, port, sudo, batchSize, threads = DEFAULT_THREADS } = options;
  return {
    ...{ isPlanning, limitHosts, limitGroups, tags, notify, user: user || undefined, port, sudo, batchSize, threads },
    timeoutSeconds: options.timeout,
    allowsLocalDelegation: options.allowLocalhostDelegation,
    showsPrivateFiles: options.showSecrets,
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
  const release = onStopRequest(() => {
    interruption.abort();
    void connections.abort();
  });
  try {
    return await work(interruption.signal);
  } finally {
    release();
    await connections.abort();
  }
}
