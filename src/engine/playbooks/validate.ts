import { Report } from "../../diagnostics/report.js";
import type { Workspace } from "../../host/project.js";
import { Inventory } from "../../playbooks/inventory/inventory.js";
import { inventoriesNear } from "../../playbooks/inventory/nearby.js";
import { readInventory } from "../../playbooks/inventory/read.js";
import { checkGroups } from "../../playbooks/run/select.js";
import { checkAllNames, readAndCheck } from "../../playbooks/runner.js";
import { dataLayer } from "../../playbooks/variables/layer.js";
import { UNKNOWN } from "../../playbooks/variables/pending.js";
import { openFunctionContext } from "../function-context.js";
import type { PlaybookOptions } from "../options.js";
import type { Run } from "../run.js";
import { findListed } from "./listed.js";
import { PlaybookSession } from "./session.js";

const NO_PROGRAMS = { runsPrograms: false };

/** Checks each playbook by itself. No host is reached, and no inventory program is run. */
export async function validatePlaybooks(run: Run, files: readonly string[], options: PlaybookOptions): Promise<void> {
  const { workspace, report } = run;
  const session = new PlaybookSession(run, options, await openFunctionContext(run, options));
  const named = options.inventory && (await readInventory(options.inventory, workspace, report, NO_PROGRAMS));
  await report.gather(files, async (file, own) => {
    const job = session.job([file], named ?? Inventory.local());
    const read = await readAndCheck(job, own);
    if (named?.isPartial === false) for (const play of read.plays) checkGroups(play, named, own);
    checkAllNames(job, read, own, named ? [] : await likelyInventories(file, workspace));
  });
}

/**
 * The inventories that the playbook is likely run with. Only variable names are needed, so their faults are ignored.
 */
async function likelyInventories(file: string, workspace: Workspace): Promise<Inventory[]> {
  const partial = (): Inventory => Object.assign(new Inventory(), { isPartial: true });
  const inventories: Inventory[] = [];
  for (const path of inventoriesNear([file], workspace.directory)) {
    const ignored = new Report();
    inventories.push(
      (await ignored.attempt(() => readInventory([path], workspace, ignored, NO_PROGRAMS))) ?? partial(),
    );
  }
  const entry = (await findListed(file, workspace))?.entry;
  if (entry === undefined) return inventories;
  const ofEntry = partial();
  const names = [...entry.variables.early.keys(), ...entry.variables.late.keys()];
  ofEntry.group("all").variables = dataLayer(new Map(names.map((name) => [name, UNKNOWN])), "the manifest");
  return [...inventories, ofEntry];
}
