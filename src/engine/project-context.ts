import type { StackConnections } from "../project/connections.js";
import { Outputs } from "../project/outputs.js";
import type { Selection } from "../project/selection.js";
import { Secrets } from "../stacks/secrets.js";
import type { Generator } from "../templates/generate.js";
import type { DeploymentOptions } from "./options.js";
import type { Run } from "./run.js";
import type { SelectedEntries } from "./selection.js";
import { openConnections } from "./stacks/connections.js";

/** What the entries of one run share. */
export interface ProjectContext {
  readonly generator: Generator;
  readonly selection: Selection;
  readonly secrets: Secrets;
  readonly connections: StackConnections;
  /** The stacks' outputs that are known so far, kept separately for the planning pass and the applying pass. */
  readonly outputs: { readonly planned: Outputs; readonly applied: Outputs };
}

/**
 * Opens no connection until an entry needs one. `isOnlyPlanning` lets a plan go on without a stack that does not exist.
 */
export function openProject(
  run: Run,
  { generator, selection }: SelectedEntries,
  options: DeploymentOptions,
  isOnlyPlanning = false,
): ProjectContext {
  const secrets = run.mask.addSecrets(new Secrets());
  const connections = openConnections(run, generator, options);
  const source = { stacks: selection.stacks, connect: connections.connect, secrets };
  const outputs = { planned: new Outputs(source, isOnlyPlanning), applied: new Outputs(source, false) };
  return { generator, selection, secrets, connections, outputs };
}
