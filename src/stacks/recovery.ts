import { randomUUID } from "node:crypto";
import { failure, KombustionError } from "../diagnostics/diagnostic.js";
import type { Report } from "../diagnostics/report.js";
import type { Connection } from "./aws/connection.js";
import { type DeployedStack, findStack, isBusy } from "./deployed.js";
import { explainFailure } from "./failure-cause.js";
import { type Ended, reattach, runOperation } from "./operation.js";
import type { Prepared } from "./prepared.js";

interface Remedy {
  readonly trouble: string;
  /** Absent where only the user can decide what to do. */
  readonly step?: {
    readonly offer: string;
    readonly action: "deleteStack" | "continueUpdateRollback" | "rollbackStack";
  };
  readonly byHand: string;
}

const ROLL_BACK: Remedy = {
  trouble: "its last deployment failed and was not rolled back",
  step: { offer: "Roll it back", action: "rollbackStack" },
  byHand: "kombustion apply offers to roll it back.",
};

const REMEDIES: Record<string, Remedy> = {
  ROLLBACK_COMPLETE: {
    trouble: "its creation failed, and it can only be deleted",
    step: { offer: "Delete it and create it again", action: "deleteStack" },
    byHand: "Run kombustion delete first, or use kombustion apply, which offers to.",
  },
  UPDATE_ROLLBACK_FAILED: {
    trouble: "an update failed, and so did its rollback",
    step: { offer: "Continue the rollback", action: "continueUpdateRollback" },
    byHand:
      "kombustion apply offers to continue it. To skip resources, use aws cloudformation continue-update-rollback.",
  },
  CREATE_FAILED: {
    ...ROLL_BACK,
    step: { offer: "Roll it back, deleting all that it created", action: "rollbackStack" },
  },
  UPDATE_FAILED: ROLL_BACK,
  ROLLBACK_FAILED: { trouble: "its creation failed, and so did the rollback", byHand: "Run kombustion delete." },
  DELETE_FAILED: {
    trouble: "its deletion failed",
    byHand: "Run kombustion delete, with --retain ID or --force if need be.",
  },
  IMPORT_ROLLBACK_FAILED: {
    trouble: "an import failed, and so did its rollback",
    byHand: "Mend it in the CloudFormation console.",
  },
};

export const SUCCESSES = ["CREATE_COMPLETE", "UPDATE_COMPLETE", "IMPORT_COMPLETE", "DELETE_COMPLETE"];

const unlessDeleted = (stack: DeployedStack | undefined): DeployedStack | undefined =>
  stack?.status === "DELETE_COMPLETE" ? undefined : stack;

/** The target's stack once nothing is running on it. If `adopts`, a running deployment's failure is this command's. */
export async function settledStack(
  aws: Connection,
  prepared: Prepared | undefined,
  adopts: boolean,
  report: Report,
): Promise<DeployedStack | undefined> {
  const stack = await findStack(aws, aws.target.stackName);
  if (stack === undefined || !isBusy(stack.status)) return unlessDeleted(stack);
  aws.operator.say(`${stack.name} is in ${stack.status}. Reattaching.`);
  const ended = await reattach(aws, stack);
  if (!SUCCESSES.includes(ended.stack.status)) {
    const diagnostics = await explainFailure(aws, ended, prepared);
    // If it had already failed when this command began, the user is here with the next attempt.
    if (adopts && !stack.status.includes("ROLLBACK")) throw new KombustionError(diagnostics);
    report.addAsWarnings(diagnostics);
  }
  return unlessDeleted(ended.stack);
}

export function needsRecovery(stack: DeployedStack | undefined): stack is DeployedStack {
  return stack !== undefined && stack.status in REMEDIES;
}

export function stuckFailure({ name, status }: DeployedStack): KombustionError {
  const { trouble, byHand } = REMEDIES[status] as Remedy;
  return failure("stack-stuck", `${name} is in ${status}: ${trouble}.`, { hint: byHand });
}

/** With the operator's consent, brings a stack to a state that takes a change set. Undefined if that deleted it. */
export async function recover(
  aws: Connection,
  stack: DeployedStack,
  prepared: Prepared,
  agreesToRecreate = false,
): Promise<DeployedStack | undefined> {
  const { trouble, step } = REMEDIES[stack.status] as Remedy;
  if (step === undefined) throw stuckFailure(stack);
  aws.operator.say(`${stack.name} is in ${stack.status}: ${trouble}.`);
  if (!agreesToRecreate || step.action !== "deleteStack") await aws.operator.confirm(`${step.offer}?`);
  const input = { StackName: stack.id, RoleARN: aws.target.roleArn, ClientRequestToken: randomUUID() };
  const ended: Ended = await runOperation(aws, stack, () => aws.call(step.action, input));
  if (ended.stack.status.endsWith("_FAILED")) throw new KombustionError(await explainFailure(aws, ended, prepared));
  return needsRecovery(ended.stack) && ended.stack.status !== stack.status
    ? recover(aws, ended.stack, prepared)
    : unlessDeleted(ended.stack);
}
