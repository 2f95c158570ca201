import { randomUUID } from "node:crypto";
import type {
  CreateChangeSetInput,
  DescribeChangeSetInput,
  DescribeChangeSetOutput,
} from "@aws-sdk/client-cloudformation";
import { Report } from "../diagnostics/report.js";
import type { Connection } from "./aws/connection.js";
import { backoff, throwIfStopped } from "./aws/pause.js";
import { AwsFailure } from "./aws/requests.js";
import { type DeployedStack, findStack, isBusy, isHalfDeployed, PLACEHOLDER, resolvedValuesOf } from "./deployed.js";
import type { EventSecrets } from "./event-secrets.js";
import { type OperationResult, runOperation } from "./operation.js";

export const NO_CHANGES = /didn't contain changes|No updates are to be performed/;
const LONGEST_PAUSE = 2_000;
const POLLS_FOR_PLACEHOLDER = 12;
const POLLS_FOR_DELETION = 150;

// Tidying up goes on after Ctrl-C.
const UNINTERRUPTIBLE = { signal: undefined };

export type Readiness =
  | { state: "ready"; resolvedValues: ReadonlyMap<string, string> }
  | { state: "empty" }
  | { state: "failed"; reason: string };

/** One change set. It must end in `execute` or `discard`. */
export class ChangeSet {
  #ids: { id: string; stackId: string } | undefined;

  /** `existing` is the stack or placeholder that was there before. */
  constructor(
    private readonly aws: Connection,
    private readonly existing: DeployedStack | undefined,
  ) {}

  get id(): string {
    return this.#ids?.id ?? "";
  }

  get stackId(): string {
    return this.#ids?.stackId ?? this.aws.target.stackName;
  }

  async create(input: CreateChangeSetInput, signal: AbortSignal): Promise<Readiness> {
    throwIfStopped(signal);
    try {
      const { Id = "", StackId = "" } = await this.#send(input);
      this.#ids = { id: Id, stackId: StackId };
    } catch (error) {
      if (!(error instanceof AwsFailure) || !/^(Validation|InsufficientCapabilities)/.test(error.reason)) throw error;
      return NO_CHANGES.test(error.detail) ? { state: "empty" } : { state: "failed", reason: error.detail };
    }
    for (const pause = backoff(this.aws.io.clock, signal, LONGEST_PAUSE); ; await pause()) {
      // Without property values: with them, the service has been known to leave the reason out.
      const described = await this.aws.call("describeChangeSet", { ChangeSetName: this.id });
      if (described.Status !== "CREATE_PENDING" && described.Status !== "CREATE_IN_PROGRESS")
        return readiness(described);
    }
  }

  /** Runs the very change set that was shown. CloudFormation refuses if the stack has moved on since. */
  async execute(eventSecrets: EventSecrets): Promise<OperationResult> {
    const before = this.existing?.id === this.stackId ? this.existing : await findStack(this.aws, this.stackId);
    if (before === undefined) throw new AwsFailure("ExecuteChangeSet", new Error("the stack was deleted meanwhile"));
    // A stack that kept what a failed deployment made takes an update only on the same terms.
    const DisableRollback = isHalfDeployed(before) || undefined;
    const input = { ChangeSetName: this.id, ClientRequestToken: randomUUID(), DisableRollback };
    return runOperation(this.aws, before, eventSecrets, async () => {
      await this.aws.call("executeChangeSet", input);
      this.#ids = undefined;
    });
  }

  /** Deletes it, and the placeholder stack if it made one. A failure here must not hide the command's own result. */
  async discard(warnings: Report): Promise<void> {
    if (this.#ids === undefined) return;
    const { id, stackId } = this.#ids;
    this.#ids = undefined;
    const report = new Report();
    await report.attempt(() => this.#delete(id));
    if (stackId !== this.existing?.id) await report.attempt(() => this.#removePlaceholder(stackId, id));
    const hint = `Delete the change set ${id} by hand, and its stack if that is in ${PLACEHOLDER}.`;
    warnings.add(report.diagnostics.map((found) => ({ ...found, severity: "warning", hint })));
  }

  async #send(input: CreateChangeSetInput): Promise<{ Id?: string | undefined; StackId?: string | undefined }> {
    const send = (): Promise<object> => this.aws.call("createChangeSet", { ...input, ClientToken: randomUUID() });
    try {
      return await send();
    } catch (error) {
      // A change set with a fixed name was left by a run that was killed.
      if (!(error instanceof AwsFailure && /^ChangeSet .*already exists|^ChangeSet .*mismatch/i.test(error.detail)))
        throw error;
      const named = { StackName: input.StackName, ChangeSetName: input.ChangeSetName };
      await this.aws.call("deleteChangeSet", named);
      await this.#awaitDeletion(named);
      return send();
    }
  }

  /** Its name stays taken until it is gone, which takes a while if it has nested change sets. */
  async #awaitDeletion(named: DescribeChangeSetInput): Promise<void> {
    const pause = backoff(this.aws.io.clock, this.aws.io.signal, LONGEST_PAUSE);
    for (let polls = 0; polls < POLLS_FOR_DELETION; polls++, await pause()) {
      try {
        const { Status = "", StatusReason } = await this.aws.call("describeChangeSet", named);
        if (Status === "DELETE_COMPLETE") return;
        if (Status === "DELETE_FAILED") throw new AwsFailure("DeleteChangeSet", new Error(StatusReason));
      } catch (error) {
        if (error instanceof AwsFailure && error.reason.startsWith("ChangeSetNotFound")) return;
        throw error;
      }
    }
  }

  /** One that is still being made cannot be deleted. */
  async #delete(id: string): Promise<void> {
    const pause = backoff(this.aws.io.clock, undefined, LONGEST_PAUSE);
    for (let tries = 60; ; await pause()) {
      try {
        return void (await this.aws.call("deleteChangeSet", { ChangeSetName: id }, UNINTERRUPTIBLE));
      } catch (error) {
        const reason = error instanceof AwsFailure ? `${error.reason} ${error.detail}` : "";
        if (reason.startsWith("ChangeSetNotFound")) return;
        if (!/InvalidChangeSetStatus.*CREATE_(PENDING|IN_PROGRESS)/.test(reason) || --tries === 0) throw error;
      }
    }
  }

  /** Another run may be using the same placeholder, or may have made a real stack of it. */
  async #removePlaceholder(stackId: string, ownId: string): Promise<void> {
    const status = async (): Promise<string> => (await findStack(this.aws, stackId, UNINTERRUPTIBLE))?.status ?? "";
    const listed = await new Report().attempt(() =>
      this.aws.call("listChangeSets", { StackName: stackId }, UNINTERRUPTIBLE),
    );
    const isShared = listed?.Summaries?.some(
      ({ StackId, ChangeSetId }) => StackId === stackId && ChangeSetId !== ownId,
    );
    if (isShared || (await status()) !== PLACEHOLDER) return;
    await this.aws.call("deleteStack", { StackName: stackId, RoleARN: this.aws.target.roleArn }, UNINTERRUPTIBLE);
    const pause = backoff(this.aws.io.clock, undefined, LONGEST_PAUSE);
    for (let polls = 0; polls < POLLS_FOR_PLACEHOLDER && isBusy(await status()); polls++) await pause();
  }
}

function readiness({ Status, ExecutionStatus, StatusReason = "", Parameters }: DescribeChangeSetOutput): Readiness {
  // Even with no changes listed: an edit to the outputs alone has none.
  if (Status === "CREATE_COMPLETE" && ExecutionStatus === "AVAILABLE")
    return { state: "ready", resolvedValues: resolvedValuesOf(Parameters) };
  if (NO_CHANGES.test(StatusReason)) return { state: "empty" };
  return { state: "failed", reason: StatusReason || `it is ${Status} and ${ExecutionStatus}` };
}
