import { type Mapping, Sensitive, type Value } from "../../documents/value.js";
import type { Inventory } from "../inventory/inventory.js";

const NAMES = ["groups", "hostvars", "inventory_hostname", "group_names"];

/** Whether the name is one of Ansible's for the variables that describe the inventory. */
export const isBuiltInName = (name: string): boolean => NAMES.includes(name);

/** A value whose keys the check of names cannot see. */
const OPEN = new Sensitive<Value>(null);

const groupMaps = new WeakMap<Inventory, Mapping>();

/** The value of `groups`. It is made once, and shared by all hosts. */
export function groupsOf(inventory: Inventory): Mapping {
  if (!groupMaps.has(inventory)) {
    const names = [...inventory.groups.keys()].sort();
    groupMaps.set(inventory, new Map(names.map((name) => [name, inventory.hostsOf([name])])));
  }
  return groupMaps.get(inventory) as Mapping;
}

/** For the check of names, values with the keys that a built-in variable has. Empty for any other name. */
export function builtInValues(name: string, inventories: readonly Inventory[] | undefined): Value[] {
  if (!isBuiltInName(name)) return [];
  if (inventories === undefined || (name !== "groups" && name !== "hostvars")) return [OPEN];
  if (name === "groups") return inventories.map(groupsOf);
  // An empty group may be waiting for the hosts in a stack's output.
  if (inventories.some((one) => [...groupsOf(one).values()].some((hosts) => (hosts as Value[]).length === 0)))
    return [OPEN];
  // A path in with.items is split at every dot, also at those of a host's name.
  const hosts = inventories.flatMap((one) => [...one.hosts.keys()]);
  return [new Map([...hosts, ...hosts.map((host) => host.replace(/\..*/s, ""))].map((host) => [host, OPEN]))];
}
