import type { Place } from "../../diagnostics/diagnostic.js";
import type { Surroundings } from "../../functions/engine.js";
import type { Inventory } from "../inventory/inventory.js";
import type { SearchPaths } from "../language/read-context.js";
import type { Layer } from "../variables/layer.js";

/** The input of one run: the playbooks, the hosts and the variables. */
export interface Job {
  readonly playbooks: readonly string[];
  readonly inventory: Inventory;
  readonly paths: SearchPaths;
  /** They beat all other variables, and a later one an earlier. */
  readonly extraVariables: readonly Layer[];
  /** Its facts are those that all hosts share. */
  readonly surroundings: Surroundings;
  readonly unnamedHosts?: UnnamedHosts | undefined;
  /** Its key in the manifest, and those of the other playbooks there, which may have the same file. */
  readonly entry?: { readonly key: string; readonly others: readonly string[] } | undefined;
}

/** For a job that would run on this machine only because no hosts were named. */
export interface UnnamedHosts {
  /** Those for SSH that the command was given. */
  readonly flags: readonly string[];
  /** Set if it is an entry of the manifest. */
  readonly entry?: Place | undefined;
}
