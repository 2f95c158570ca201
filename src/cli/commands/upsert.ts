import { unallowedDestruction } from "../../stacks/plan/guard.js";
import type { Invocation } from "../invocation.js";
import { printPlan } from "../stacks/plan-text.js";
import { type DeployOptions, flushWarnings, printOutcome, runDeployment } from "../stacks/run-deployment.js";

interface Options extends DeployOptions {
  iam?: boolean;
  capability?: string[];
  confirm?: boolean;
}

const SUFFIX = "-upsert";
const LONGEST_NAME = 128;

export async function run(invocation: Invocation<Options>): Promise<void> {
  const { args, options, report } = invocation;
  const deployed = await runDeployment(args[0] as string, invocation, {
    needsEnvironment: false,
    manners: ({ target, prepared, operator }) => ({
      keepsParameters: false,
      changeSetName: target.stackName.replace(/[^\w-]/g, "-").slice(0, LONGEST_NAME - SUFFIX.length) + SUFFIX,
      capabilities: [...new Set([...(options.iam ? ["CAPABILITY_NAMED_IAM"] : []), ...(options.capability ?? [])])],
      async approve(plan) {
        printPlan(plan, options.verbose === true);
        report.addAsWarnings(unallowedDestruction(plan, [], prepared).map((found) => ({ ...found, hint: undefined })));
        flushWarnings(invocation);
        if (options.confirm && plan.action !== "none") await operator.confirmOnInput(`Apply this to ${plan.stack}?`);
      },
    }),
  });
  printOutcome(deployed, invocation);
}
