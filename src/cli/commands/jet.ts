import { failure } from "../../diagnostics/diagnostic.js";
import { suggest } from "../../diagnostics/suggest.js";
import { hasFailed } from "../../playbooks/run/plan.js";
import type { Invocation } from "../invocation.js";
import { jetLog } from "../playbooks/jet-log.js";
import type { PlaybookOptions } from "../playbooks/options.js";

interface Options extends PlaybookOptions {
  playbook?: string[];
  showHosts?: string[];
  showGroups?: string[];
  v?: boolean;
}

const MODES = ["local", "check-local", "ssh", "check-ssh", "show-inventory"];
const SIMULATE = "__simulate";

export async function run(invocation: Invocation<Options>): Promise<void> {
  const { args, options } = invocation;
  const [mode = ""] = args;
  const refuse = (message: string, hint: string | undefined): Error => failure("bad-flag", message, { hint });
  if (!MODES.includes(mode) && mode !== SIMULATE)
    throw refuse(
      mode ? `There is no mode called ${mode}.` : "No mode was given.",
      suggest(mode, MODES) ?? `Use ${MODES.join(", ")}.`,
    );
  if (mode.endsWith("local") && options.inventory !== undefined)
    throw refuse(`The mode ${mode} takes no inventory.`, `Use ${mode.replace("local", "ssh")} for the hosts of one.`);
  if (/ssh|inventory/.test(mode) && options.inventory === undefined)
    throw refuse(`The mode ${mode} needs an inventory.`, "Give one with -i.");
  if (mode === "show-inventory") return (await import("../playbooks/show-inventory.js")).showInventory(invocation);
  if (options.playbook === undefined) throw refuse("No playbook was given.", "Give one with -p.");
  options.verbose ||= options.v;
  const isPlanning = mode.startsWith("check-");
  const { withPlaybooks } = await import("../playbooks/with-playbooks.js");
  const performance = {
    isPlanning,
    prints: options.json ? "json" : "transcript",
    hosts: mode === SIMULATE ? (await import("../../playbooks/run/simulated-hosts.js")).SIMULATED_HOSTS : undefined,
    onEvent: jetLog(invocation.workspace.variables.JET_LOG, isPlanning),
  } as const;
  const recap = await withPlaybooks(invocation, options.playbook, (session, job) =>
    session.perform(job, performance, invocation.report),
  );
  if (hasFailed(recap)) process.exitCode = 1;
}
