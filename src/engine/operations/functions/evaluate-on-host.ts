import type { Value } from "../../../documents/value.js";
import type { Frame } from "../../../functions/frame.js";
import { asHost } from "../../../playbooks/host-lookup.js";
import { Inventory } from "../../../playbooks/inventory/inventory.js";
import { readInventory } from "../../../playbooks/inventory/read.js";
import { openFunctionContext } from "../../function-context.js";
import type { PlaybookInputOptions } from "../../options.js";
import { PlaybookSession } from "../../playbooks/session.js";
import type { Run } from "../../run.js";
import { type FunctionOptions, type FunctionResult, readFacts, shownResult } from "./evaluate.js";

export interface HostOptions extends FunctionOptions, PlaybookInputOptions {
  readonly host?: string | undefined;
  readonly playbook?: string | undefined;
  readonly role?: string | undefined;
}

/** Like `evaluate`, with the variables that a playbook's task would have on one host. */
export async function evaluateOnHost(
  run: Run,
  options: HostOptions,
  work: (frame: Frame) => Promise<Value>,
): Promise<FunctionResult> {
  const { workspace, report, signal } = run;
  const { host, role, playbook } = options;
  const facts = options.facts === undefined ? new Map() : readFacts(workspace.directory, options.facts, report);
  const session = new PlaybookSession(run, options, await openFunctionContext(run, options));
  const inventory = options.inventory
    ? await readInventory(options.inventory, workspace, report, { signal })
    : Inventory.local();
  const job = session.job(playbook === undefined ? [] : [playbook], inventory);
  return shownResult(run, options, await asHost(job, { host, role, facts }, report, work));
}
