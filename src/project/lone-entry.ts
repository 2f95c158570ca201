import type { Report } from "../diagnostics/report.js";
import type { StackEntry } from "../host/manifest/entries.js";
import type { Operator } from "../stacks/operator.js";
import { type Prepared, withDescendants } from "../stacks/prepared.js";
import type { Secrets } from "../stacks/secrets.js";
import type { TargetFlags } from "../stacks/target.js";
import type { Generator } from "../templates/generate.js";
import { lateNames, parameterUse, type SuppliedParameters } from "../templates/parameters.js";
import { StackConnections } from "./connections.js";
import { lateParameters } from "./late-parameters.js";
import { checkOutputs } from "./needs.js";
import { Outputs } from "./outputs.js";
import { checkOwnParameters } from "./parameter-checks.js";
import { selectEntries } from "./selection.js";

interface Alone {
  readonly generator: Generator;
  readonly secrets: Secrets;
  readonly operator: Operator;
  readonly flags: TargetFlags;
  /** A plan can go on without the outputs of a stack that does not exist yet. */
  readonly isOnlyPlanning: boolean;
}

/** For one of `Stacks` that is deployed by itself: checks its own parameters, and reads any outputs that they wait for. */
export async function prepareEntry(
  entry: StackEntry,
  prepared: Prepared,
  alone: Alone,
  report: Report,
): Promise<SuppliedParameters | undefined> {
  const { generator, secrets, operator, flags } = alone;
  const { knownParameters } = parameterUse(withDescendants(prepared).map(({ generated }) => generated));
  checkOwnParameters(entry, prepared.generated, knownParameters, report);
  report.throwIfFailed();
  if (lateNames(prepared.parameters).size === 0) return undefined;
  const outline = selectEntries(generator.manifest, { environment: flags.environment });
  checkOutputs({ ...outline, chosen: new Set([entry]) }, new Map(), report);
  report.throwIfFailed();
  const connections = new StackConnections(generator, { ...flags, stackName: undefined }, () => operator);
  const outputs = new Outputs({ stacks: outline.stacks, connect: connections.connect, secrets }, alone.isOnlyPlanning);
  return lateParameters(entry, prepared, outputs, alone, report).finally(() => connections.close());
}
