import { failure, KombustionError } from "../../diagnostics/diagnostic.js";
import { type AllowedToDestroy, unallowedDestruction } from "../../stacks/plan/guard.js";
import { isLogicalId } from "../../templates/template.js";
import type { Invocation } from "../invocation.js";
import { printJson, printStatus } from "../print.js";
import { planHeadline, planLines, printPlan } from "./plan-text.js";
import { type DeployOptions, flushWarnings, printOutcome, runDeployment } from "./run-deployment.js";

interface Options extends DeployOptions {
  json?: boolean;
  allowDestroy?: true | string[];
}

export async function run(invocation: Invocation<Options>): Promise<void> {
  const { options } = invocation;
  const { file, allowed } = readArguments(invocation);
  const deployed = await runDeployment(file, invocation, {
    needsEnvironment: true,
    manners: ({ prepared, operator }) => ({
      keepsParameters: true,
      recovery: { allowed },
      async approve(plan) {
        flushWarnings(invocation);
        if (options.json) printStatus([planHeadline(plan), ...planLines(plan, false)].join("\n"));
        else printPlan(plan, options.verbose === true);
        const refusals = unallowedDestruction(plan, allowed, prepared);
        if (refusals.length > 0) throw new KombustionError(refusals);
        if (plan.action !== "none") await operator.confirm(`Apply this to ${plan.stack}?`);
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

/** `--allow-destroy` takes any number of IDs, so a template written after it arrives as the last of them. */
function readArguments({ args, options: { allowDestroy = [] } }: Invocation<Options>): {
  file: string;
  allowed: AllowedToDestroy;
} {
  const words = allowDestroy === true ? [] : [...allowDestroy];
  const isId = (word: string): boolean => word.split(/[,/]/).every(isLogicalId);
  const takesFile = args[0] === undefined && words.length > 0 && !isId(words.at(-1) as string);
  const file = takesFile ? words.pop() : args[0];
  if (file === undefined)
    throw failure("bad-flag", "No template or playbook was given.", {
      hint: "Write kombustion apply stacks/app.yaml.",
    });
  const allowsAll = allowDestroy === true || (takesFile && words.length === 0);
  return { file, allowed: allowsAll || words.flatMap((word) => word.split(",")) };
}
