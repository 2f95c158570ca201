import { failure } from "../diagnostics/diagnostic.js";
import type { Expectation, Scopes } from "../project/review/plan-file.js";
import type { AllowedToDestroy } from "../stacks/steps/guard.js";
import type { ApplyOptions, ApprovalOptions } from "./options.js";
import type { Run } from "./run.js";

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

  /**
   * Throws unless the user agrees. `unchanged` says what a refusal leaves as it is. `show` is called just before the
   * question, so that nothing comes between the two.
   */
  async confirm(message: string, { unchanged = "Nothing was changed.", show = (): void => {} } = {}): Promise<void> {
    const { run } = this;
    if (this.isGiven) return show();
    const answer = await run.turns.add(() => {
      show();
      return run.ask({ type: "confirm", message });
    });
    if (answer === true) return;
    if (run.canAsk) throw failure("cancelled", `Cancelled. ${unchanged}`);
    throw failure("not-confirmed", `There is nobody to ask: ${message}`, {
      hint: "Pass yes: true to agree, or give open an io.request that answers.",
    });
  }
}
