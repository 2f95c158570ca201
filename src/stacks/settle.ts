import { KombustionError } from "../diagnostics/diagnostic.js";
import type { Report } from "../diagnostics/report.js";
import type { Connection } from "./aws/connection.js";
import { type DeployedStack, findStack, isBusy } from "./deployed.js";
import { EventSecrets } from "./event-secrets.js";
import { explainFailure } from "./failure-cause.js";
import { reattach } from "./operation.js";
import type { Prepared } from "./prepared.js";
import type { Secrets } from "./secrets.js";

export const SUCCESSES = ["CREATE_COMPLETE", "UPDATE_COMPLETE", "IMPORT_COMPLETE", "DELETE_COMPLETE"];

export const unlessDeleted = (stack: DeployedStack | undefined): DeployedStack | undefined =>
  stack?.status === "DELETE_COMPLETE" ? undefined : stack;

/** The target's stack once nothing is running on it. If `adopts`, a running deployment's failure is this command's. */
export async function settledStack(
  aws: Connection,
  { prepared, secrets, adopts }: { prepared?: Prepared; secrets: Secrets; adopts: boolean },
  report: Report,
): Promise<DeployedStack | undefined> {
  const stack = await findStack(aws, aws.target.stackName);
  if (stack === undefined || !isBusy(stack.status)) return unlessDeleted(stack);
  aws.operator.say(`${stack.name} is in ${stack.status}. Reattaching.`);
  const eventSecrets = new EventSecrets(aws, stack, secrets);
  const ended = await reattach(aws, stack, eventSecrets);
  if (!SUCCESSES.includes(ended.stack.status)) {
    const diagnostics = await explainFailure(aws, ended, eventSecrets, prepared);
    // If it had already failed when this command began, the user is here with the next attempt.
    if (adopts && !stack.status.includes("ROLLBACK")) throw new KombustionError(diagnostics);
    report.addAsWarnings(diagnostics);
  }
  return unlessDeleted(ended.stack);
}
