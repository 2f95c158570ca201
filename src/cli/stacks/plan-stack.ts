import { unallowedDestruction } from "../../stacks/plan/guard.js";
import type { Invocation } from "../invocation.js";
import { writePlanFile } from "../plan-file.js";
import { printJson, printPrepared } from "../print.js";
import { planMarkdown } from "./plan-markdown.js";
import { printPlan } from "./plan-text.js";
import { type DeployOptions, runDeployment } from "./run-deployment.js";

interface Options extends DeployOptions {
  json?: boolean;
  format: "text" | "markdown" | "json";
  exitCode?: boolean;
  out?: string;
}

export async function run(invocation: Invocation<Options>): Promise<void> {
  const { args, options, report } = invocation;
  const { plan, prepared } = await runDeployment(args[0] as string, invocation, {
    needsEnvironment: true,
    manners: () => ({ keepsParameters: true }),
  });
  if (options.json || options.format === "json") printJson(plan);
  else if (options.format === "markdown")
    printPrepared(planMarkdown(plan, options.verbose === true, prepared.generated));
  else printPlan(plan, options.verbose === true);
  report.addAsWarnings(unallowedDestruction(plan, [], prepared));
  if (options.out !== undefined) {
    const { stackScope } = await import("../../project/review/stack-scope.js");
    await writePlanFile(invocation, options.out, plan, { stacks: [stackScope(plan, prepared)], playbooks: [] }, args);
  }
  if (options.exitCode && plan.action !== "none") process.exitCode = 2;
}
