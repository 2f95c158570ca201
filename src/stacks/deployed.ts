import type { Stack } from "@aws-sdk/client-cloudformation";
import { failure } from "../diagnostics/diagnostic.js";
import { Report } from "../diagnostics/report.js";
import { SourceText } from "../diagnostics/source-text.js";
import { cloudFormationDialect } from "../documents/cloudformation-dialect.js";
import { withUnixLineEnds } from "../documents/files.js";
import { readDocument } from "../documents/read.js";
import { MASK } from "../documents/secret-mask.js";
import { isContainer, isMapping, type Mapping, Sensitive, type Value } from "../documents/value.js";
import type { Connection } from "./aws/connection.js";
import { AwsFailure, type Retrying } from "./aws/requests.js";
import { type Secrets, usesSecret } from "./secrets.js";

export interface DeployedStack {
  readonly id: string;
  readonly name: string;
  readonly status: string;
  readonly statusReason: string | undefined;
  readonly lastUpdated: number | undefined;
  readonly parameters: ReadonlyMap<string, string>;
  readonly tags: ReadonlyMap<string, string>;
  readonly outputs: NonNullable<Stack["Outputs"]>;
}

/** A stack that exists only to hold a change set for its creation. */
export const PLACEHOLDER = "REVIEW_IN_PROGRESS";

/** Undefined for a stack that will be created afresh, and so has nothing to keep. */
export function live(stack: DeployedStack | undefined): DeployedStack | undefined {
  return stack && [PLACEHOLDER, "ROLLBACK_COMPLETE", "CREATE_FAILED"].includes(stack.status) ? undefined : stack;
}

export function isBusy(status: string): boolean {
  return status.endsWith("_IN_PROGRESS") && status !== PLACEHOLDER;
}

/** Undefined only if CloudFormation says that there is no such stack. */
export async function findStack(
  aws: Connection,
  nameOrId: string,
  retrying?: Retrying,
): Promise<DeployedStack | undefined> {
  let stack: Stack | undefined;
  try {
    [stack] = (await aws.call("describeStacks", { StackName: nameOrId }, retrying)).Stacks ?? [];
  } catch (error) {
    if (!isMissingStack(error)) throw error;
  }
  if (stack === undefined) return undefined;
  return {
    id: stack.StackId ?? nameOrId,
    name: stack.StackName ?? nameOrId,
    status: stack.StackStatus ?? "",
    statusReason: stack.StackStatusReason,
    lastUpdated: stack.LastUpdatedTime?.getTime(),
    parameters: new Map(
      stack.Parameters?.map(({ ParameterKey = "", ParameterValue = "" }) => [ParameterKey, ParameterValue]),
    ),
    tags: new Map(stack.Tags?.map(({ Key = "", Value = "" }) => [Key, Value])),
    outputs: stack.Outputs ?? [],
  };
}

export function isMissingStack(error: unknown): boolean {
  return (
    error instanceof AwsFailure && error.reason === "ValidationError" && /^Stack\b.* does not exist/.test(error.detail)
  );
}

export const CHECK_THE_NAME = "Check --environment, --region and --stack-name.";

export function describeMissing({ target, account, settings }: Connection): string {
  return `The stack ${target.stackName} does not exist in ${settings.region} of the account ${account}.`;
}

export async function requireStack(aws: Connection): Promise<DeployedStack> {
  const stack = await findStack(aws, aws.target.stackName);
  if (stack !== undefined) return stack;
  throw failure("no-stack", describeMissing(aws), { hint: CHECK_THE_NAME });
}

/**
 * The template that a stack was deployed from, and with it which of its values are secret. It only adds detail, so
 * where it cannot be had, as without permission, the result is undefined.
 */
export async function studyDeployed(
  aws: Connection,
  stack: DeployedStack,
  secrets: Secrets,
): Promise<Mapping | undefined> {
  const { environment, ownParameters } = aws.target;
  const supplied = (name: string): Value | undefined => {
    const own = ownParameters?.get(name);
    // A call's result is not known here.
    return own === undefined || isContainer(own) ? environment?.parameters.get(name) : own;
  };
  for (const [name, value] of stack.parameters) if (value === MASK) secrets.add(supplied(name));
  const template = await new Report().attempt(async () => {
    const { TemplateBody = "" } = await aws.call("getTemplate", { StackName: stack.id, TemplateStage: "Original" });
    return readDocument(new SourceText("", withUnixLineEnds(TemplateBody)), cloudFormationDialect, new Report());
  });
  if (!isMapping(template)) return undefined;
  secrets.learn(template, (name) => [stack.parameters.get(name), supplied(name)]);
  return template;
}

/** For other stacks and playbooks to use. One that is built from a `NoEcho` parameter is Sensitive. */
export function outputValues(
  { outputs }: DeployedStack,
  template: Mapping | undefined,
  secrets: Secrets,
): Map<string, Value> {
  const values = new Map<string, Value>();
  for (const { OutputKey = "", OutputValue = "" } of outputs) {
    const isSecret = usesSecret(template, ["Outputs", OutputKey, "Value"]);
    if (isSecret) secrets.add(OutputValue);
    values.set(OutputKey, isSecret ? new Sensitive(OutputValue) : OutputValue);
  }
  return values;
}

/** By key, sorted. CloudFormation does not mask an output that is built from a `NoEcho` parameter. */
export function maskedOutputs(
  { outputs }: DeployedStack,
  template: Mapping | undefined,
  secrets: Secrets,
): Record<string, string> {
  const entries = outputs.map(({ OutputKey = "", OutputValue = "" }): [string, string] => [
    OutputKey,
    usesSecret(template, ["Outputs", OutputKey, "Value"]) ? MASK : secrets.mask(OutputValue),
  ]);
  return Object.fromEntries(entries.sort(([left], [right]) => (left < right ? -1 : 1)));
}
