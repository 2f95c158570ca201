import { toJson } from "../../documents/value.js";
import { writeYaml } from "../../documents/write-yaml.js";
import { describeInventory } from "../../playbooks/inventory/describe.js";
import { readInventory } from "../../playbooks/inventory/read.js";
import type { Invocation } from "../invocation.js";
import { printJson, printResult } from "../print.js";

interface Options {
  inventory?: string[];
  showHosts?: string[];
  showGroups?: string[];
  json?: boolean;
}

export async function showInventory({ options, workspace, report }: Invocation<Options>): Promise<void> {
  const inventory = await readInventory(options.inventory ?? [], workspace, report);
  const described = describeInventory(inventory, options.showHosts, options.showGroups);
  if (options.json) printJson(toJson(described));
  else printResult(writeYaml(described).trimEnd());
}
