import { KombustionError } from "../diagnostics/diagnostic.js";
import type { Report } from "../diagnostics/report.js";
import type { Connection } from "./aws/connection.js";
import { type DeployedStack, findStack, isBusy } from "./deployed.js";
import { EventSecrets } from "./event-secrets.js";
import { explainFailure } from "./failure-cause.js";
import { reattach } from "./operation.js";
import type { PreparedTemplate } from "./prepared.js";
import type { Secrets } from "./secrets.js";

export const SUCCESSES = ["CREATE_COMPLETE", "UPDATE_COMPLETE", "IMPORT_COMPLETE", "DELETE_COMPLETE"];

export const unlessDeleted = (stack: DeployedStack | undefined): DeployedStack | undefined =>
  stack?.status === "DELETE_COMPLETE" ? undefined : stack;

/**
 * Waits for any running operation to end, and returns the stack. If that operation fails, this throws with
 * `inheritsFailure` and otherwise only warns.
 */
export async function waitForStableStack(
  aws: Connection,
  { prepared, secrets, inheritsFailure }: { prepared?: PreparedTemplate; secrets: Secrets; inheritsFailure: boolean },
  report: Report,
): Promise<DeployedStack | undefined> {
  const stack = await findStack(aws, aws.target.stackName);
  if (stack === undefined || !isBusy(stack.status)) return unlessDeleted(stack);
  aws.io.notifyStatus(`${stack.name} is in ${stack.status}. Reattaching.`);
  const eventSecrets = new EventSecrets(aws, stack, secrets);
  const result = await reattach(aws, stack, eventSecrets);
  if (!SUCCESSES.includes(result.stack.status)) {
    const diagnostics = await explainFailure(aws, result, eventSecrets, prepared);
    // A rollback that was already under way is only a warning, because this command is the user's next attempt.
    if (inheritsFailure && !stack.status.includes("ROLLBACK")) throw new KombustionError(diagnostics);
    report.addAsWarnings(diagnostics);
  }
  return unlessDeleted(result.stack);
}
