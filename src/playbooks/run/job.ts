import type { Place } from "../../diagnostics/diagnostic.js";
import type { FunctionContext } from "../../functions/context.js";
import type { Inventory } from "../inventory/inventory.js";
import type { SearchPaths } from "../language/read-context.js";
import type { Layer } from "../variables/layer.js";

/** The input of one run: the playbooks, the hosts and the variables. */
export interface PlaybookJob {
  readonly playbooks: readonly string[];
  readonly inventory: Inventory;
  readonly paths: SearchPaths;
  /** Extra variables beat all others, and a later layer beats an earlier one. */
  readonly extraVariables: readonly Layer[];
  /** The context of function calls, with the facts that all hosts share. */
  readonly functionContext: FunctionContext;
  readonly implicitLocalhost?: ImplicitLocalhost | undefined;
  /** The playbook's key in the manifest, and the keys of the other playbooks there, which may use the same file. */
  readonly entry?: { readonly key: string; readonly others: readonly string[] } | undefined;
}

/** Describes a job that would run on this machine only because no hosts were named. */
interface ImplicitLocalhost {
  /** The SSH flags that the command was given. */
  readonly flags: readonly string[];
  /** Set if the job is an entry of the manifest. */
  readonly entry?: Place | undefined;
}
