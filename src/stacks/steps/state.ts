import { Report } from "../../diagnostics/report.js";
import type { Workspace } from "../../host/project.js";
import type { SuppliedParameters } from "../../templates/parameters.js";
import type { Connection } from "../aws/connection.js";
import { unlessStopped } from "../aws/pause.js";
import { type DeployedStack, liveStack } from "../deployed.js";
import type { ParameterRetention } from "../parameters.js";
import { type PlanInputs, resolvePlanInputs } from "../plan/planner.js";
import { hasDeferreds, type PreparedTemplate, withDescendants } from "../prepared.js";
import type { StackResult } from "../result.js";
import type { Secrets } from "../secrets.js";
import { waitForStableStack } from "../stable-stack.js";
import type { Submission } from "../submission.js";
import type { ValidationInputs } from "../validation/inputs.js";
import type { Guard } from "./guard.js";
import type { StepApproval } from "./step.js";

/** What is to be deployed. */
export interface DeployInput {
  readonly submission: Submission;
  /** The values that other stacks' outputs have given its parameters since it was expanded. */
  readonly late?: SuppliedParameters | undefined;
  /** The results of those of its Deferreds that have been run already. */
  readonly resolved?: ReadonlyMap<string, string> | undefined;
  readonly workspace: Workspace;
  readonly secrets: Secrets;
  /** Runs beside the change set. Nothing is shown, executed or recovered before it has passed. */
  validate(inputs: ValidationInputs): Promise<void>;
}

export interface DeployOptions {
  readonly retention: ParameterRetention;
  /** The secrets that are meant to be empty. */
  readonly allowedEmpty: readonly string[];
  readonly guard: Guard;
  /** Present to offer a way out of a failed state. */
  readonly recovery?: { readonly rollsBack: boolean } | undefined;
  /** For a plan of a stack that needs what is not there yet: when to compare templates, and make no change set. */
  readonly predicts?: "always" | "if-new" | undefined;
  readonly changeSetName?: string | undefined;
  /** Exactly these. By default, whatever the template needs. */
  readonly capabilities?: readonly string[] | undefined;
  /** Absent for a plan, in which no step is executed. */
  readonly approval?: StepApproval | undefined;
}

/** What the steps of one deployment share. Each step sees the stack as the steps before it left it. */
export class DeployState {
  readonly prepared: PreparedTemplate;
  /** The stack, or the placeholder for one, that is there now. */
  existing: DeployedStack | undefined;
  planInputs!: PlanInputs;
  /** Settles when the offline validator has finished. */
  validation!: Promise<void>;
  /** Whether a plan has listed a step that the later ones depend on. They can then only be predicted. */
  hasPendingStep = false;
  /** The last step sets it. */
  result!: Omit<StackResult, "refusals">;
  #resolved: ReadonlyMap<string, string> = new Map();

  /** Waits for the stack to settle and chooses its parameters. Only for an apply, it also runs the Deferreds. */
  static async open(aws: Connection, input: DeployInput, options: DeployOptions, report: Report): Promise<DeployState> {
    const state = new DeployState(aws, input, options, report);
    const { prepared } = state;
    const { secrets, late = [] } = input;
    secrets.spare(aws.target.stackName);
    const existing = await waitForStableStack(aws, { prepared, secrets, inheritsFailure: state.isApplying }, report);
    await state.update(existing, report);
    // Another stack's output is left to CloudFormation, so that the verdict is the same before and after that is applied.
    const parameters = new Map(state.planInputs.parameters.values);
    for (const [name] of late) parameters.set(name, undefined);
    state.validation = input.validate({ parameters, region: aws.settings.region });
    state.validation.catch(() => {});
    if (state.isApplying && hasDeferreds(prepared)) {
      await state.validation;
      await unlessStopped(state.#resolveDeferreds(), aws.io.signal);
      await state.update(existing);
    }
    return state;
  }

  private constructor(
    readonly aws: Connection,
    readonly input: DeployInput,
    readonly options: DeployOptions,
    readonly report: Report,
  ) {
    const { prepared } = input.submission;
    this.prepared = { ...prepared, parameters: new Map([...prepared.parameters, ...(input.late ?? [])]) };
  }

  get isApplying(): boolean {
    return this.options.approval !== undefined;
  }

  /** Chooses the parameters and tags for the stack as it is now. Warnings are only worth having the first time. */
  async update(existing: DeployedStack | undefined, warnings = new Report()): Promise<void> {
    const { aws, prepared, options } = this;
    const willBeDeleted = existing?.status === "CREATE_FAILED" && options.recovery?.rollsBack;
    const stack = willBeDeleted ? undefined : liveStack(existing);
    const given = { stack, prepared, secrets: this.input.secrets, resolved: this.#resolved };
    this.existing = existing;
    this.planInputs = await resolvePlanInputs(aws, given, options, warnings);
  }

  async #resolveDeferreds(): Promise<void> {
    const { workspace, secrets, resolved: earlier = new Map() } = this.input;
    const { resolveParameters } = await import("../deferred-values.js");
    const wanted = {
      workspace,
      allowedEmpty: this.options.allowedEmpty,
      isWanted: (name: string) => !earlier.has(name),
    };
    const resolved = new Map([...earlier, ...(await resolveParameters(this.prepared, wanted, this.report))]);
    for (const { template } of withDescendants(this.prepared)) secrets.learn(template, (name) => [resolved.get(name)]);
    this.#resolved = resolved;
  }
}
