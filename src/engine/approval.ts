import { failure } from "../diagnostics/diagnostic.js";
import type { Expectation, Scopes } from "../project/review/plan-file.js";
import type { StackPlan } from "../stacks/plan/model.js";
import type { AllowedToDestroy } from "../stacks/steps/guard.js";
import type { ApplyOptions, ApprovalOptions } from "./options.js";
import type { Run } from "./run.js";

interface ConfirmOptions {
  /** The changes that the question is about. */
  readonly plans?: readonly StackPlan[];
  /** Says what a refusal leaves as it is. */
  readonly unchanged?: string;
  /** Called just before the question, so that nothing comes between the two. */
  readonly show?: () => void;
}

export const allowedToDestroy = ({ allowDestroy }: ApprovalOptions): AllowedToDestroy =>
  allowDestroy === true || allowDestroy || [];

/** The user's agreement to a change, from `yes`, from a recorded plan, or as the answer to a question. */
export class Approval {
  static async open(run: Run, options: ApplyOptions): Promise<Approval> {
    const { expect, environment, yes } = options;
    if (expect === undefined) return new Approval(run, yes === true, undefined);
    const { Expectation } = await import("../project/review/plan-file.js");
    return new Approval(run, yes === true, Expectation.read(run.workspace.directory, expect, environment));
  }

  private constructor(
    private readonly run: Run,
    readonly isGiven: boolean,
    /** The plan that `expect` names. */
    readonly expected: Expectation | undefined,
  ) {}

  /** Throws if there is a recorded plan and `scopes` go beyond it. */
  async requireExpected(scopes: () => Promise<Scopes>): Promise<void> {
    this.expected?.require(await scopes());
  }

  /** Throws unless the user agrees. */
  async confirm(message: string, details: ConfirmOptions = {}): Promise<void> {
    const { run } = this;
    const { plans = [], unchanged = "Nothing was changed.", show = (): void => {} } = details;
    if (this.isGiven) return show();
    const answer = await run.turns.add(() => {
      show();
      return run.ask({ type: "confirm", message, plans });
    });
    if (answer === true) return;
    if (run.canAsk) throw failure("cancelled", `Cancelled. ${unchanged}`);
    throw failure("not-confirmed", `There is nobody to ask: ${message}`, {
      hint: "Pass yes: true to agree, or give open an io.request that answers.",
    });
  }
}
