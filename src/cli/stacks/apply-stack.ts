import { KombustionError } from "../../diagnostics/diagnostic.js";
import { type AllowedToDestroy, unallowedDestruction } from "../../stacks/plan/guard.js";
import type { Invocation } from "../invocation.js";
import { readExpectation } from "../plan-file.js";
import { printJson, printStatus } from "../print.js";
import { planHeadline, planLines, printPlan } from "./plan-text.js";
import { type DeployOptions, flushWarnings, printOutcome, runDeployment } from "./run-deployment.js";

interface Options extends DeployOptions {
  json?: boolean;
  expect?: string;
}

export async function run(invocation: Invocation<Options>, allowed: AllowedToDestroy): Promise<void> {
  const { args, options } = invocation;
  const expected = await readExpectation(invocation);
  const deployed = await runDeployment(args[0] as string, invocation, {
    needsEnvironment: true,
    manners: ({ prepared, operator }) => ({
      keepsParameters: true,
      recovery: { allowed },
      async approve(plan) {
        if (plan.action !== "none") expected?.refuseEmptySecrets(invocation.report);
        flushWarnings(invocation);
        if (options.json) printStatus([planHeadline(plan), ...planLines(plan, false)].join("\n"));
        else printPlan(plan, options.verbose === true);
        const refusals = unallowedDestruction(plan, allowed, prepared);
        if (refusals.length > 0) throw new KombustionError(refusals);
        if (plan.action === "none") return;
        expected?.requireStack((await import("../../project/review/stack-scope.js")).stackScope(plan, prepared));
        await operator.confirm(`Apply this to ${plan.stack}?`);
      },
    }),
  });
  if (options.json)
    printJson({
      ...deployed.plan,
      status: deployed.status,
      outputValues: deployed.outputs,
      noop: deployed.isNoop || undefined,
    });
  else printOutcome(deployed, invocation);
}
