import { failure } from "../../diagnostics/diagnostic.js";
import { suggest } from "../../diagnostics/suggest.js";
import type { Recap } from "../../playbooks/run/events.js";
import { hasFailed } from "../../playbooks/run/plan.js";
import type { PlaybookOptions } from "../options.js";
import { jetLog } from "../playbooks/jet-log.js";
import { openPlaybooks } from "../playbooks/session.js";
import type { Run } from "../run.js";

export interface JetOptions extends PlaybookOptions {
  readonly mode?: string | undefined;
  readonly playbook?: readonly string[] | undefined;
  readonly showHosts?: readonly string[] | undefined;
  readonly showGroups?: readonly string[] | undefined;
}

/** `show-inventory` gives the inventory as data and as YAML. The other modes give a recap. */
export type JetResult = Recap | { readonly inventory: unknown; readonly yaml: string };

const MODES = ["local", "check-local", "ssh", "check-ssh", "show-inventory"];
const SIMULATE = "__simulate";

/** Jet's modes. Unlike `apply`, they run several playbooks, and take no notice of the manifest's entries. */
export async function jet(run: Run, options: JetOptions): Promise<JetResult> {
  const { mode = "", inventory, playbook } = options;
  const refuse = (message: string, hint: string): Error => failure("bad-flag", message, { hint });
  if (!MODES.includes(mode) && mode !== SIMULATE) {
    const hint = suggest(mode, MODES) ?? `Use ${MODES.join(", ")}.`;
    throw refuse(mode ? `There is no mode called ${mode}.` : "No mode was given.", hint);
  }
  if (mode.endsWith("local") && inventory !== undefined)
    throw refuse(`The mode ${mode} takes no inventory.`, `Use ${mode.replace("local", "ssh")} for the hosts of one.`);
  if (/ssh|inventory/.test(mode) && inventory === undefined)
    throw refuse(`The mode ${mode} needs an inventory.`, "Give one with -i.");
  if (mode === "show-inventory") return showInventory(run, options);
  if (playbook === undefined) throw refuse("No playbook was given.", "Give one with -p.");
  const isPlanning = mode.startsWith("check-");
  const hosts =
    mode === SIMULATE ? (await import("../../playbooks/run/simulated-hosts.js")).SIMULATED_HOSTS : undefined;
  const { session, job } = await openPlaybooks(run, playbook, options);
  const onEvent = jetLog(run.workspace, isPlanning);
  const recap = await session.perform(job, { mode: isPlanning ? "check" : "apply", hosts, onEvent }, run.report);
  if (hasFailed(recap)) run.markFailed();
  return recap;
}

async function showInventory({ workspace, report, signal }: Run, options: JetOptions): Promise<JetResult> {
  const [{ readInventory }, { describeInventory }, { toJson }, { writeYaml }] = await Promise.all([
    import("../../playbooks/inventory/read.js"),
    import("../../playbooks/inventory/describe.js"),
    import("../../documents/value.js"),
    import("../../documents/write-yaml.js"),
  ]);
  const inventory = await readInventory(options.inventory ?? [], workspace, report, { signal });
  const described = describeInventory(inventory, options.showHosts, options.showGroups);
  return { inventory: toJson(described), yaml: writeYaml(described) };
}
