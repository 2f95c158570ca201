import { applyProject, type Consent, requireExpected } from "../../project/apply.js";
import { changesStacks, planProject } from "../../project/plan.js";
import { warnOfUnsetVariables } from "../../project/unset-variables.js";
import { throwIfStopped } from "../../stacks/aws/pause.js";
import type { AllowedToDestroy } from "../../stacks/plan/guard.js";
import type { Invocation } from "../invocation.js";
import { readExpectation } from "../plan-file.js";
import { printable, printJson, printResult, printStatus } from "../print.js";
import { planText, printMarked } from "../stacks/plan-text.js";
import { formatTable } from "../table.js";
import { projectPlanText } from "./plan-text.js";
import { hasFailure, type ProjectSummary, summarisePlan, summariseResult, summaryLines } from "./summary.js";
import { type RunOptions, withRun } from "./with-run.js";

export async function run(
  invocation: Invocation<RunOptions & { expect?: string }>,
  allowed: AllowedToDestroy,
): Promise<void> {
  const { options, report } = invocation;
  const whole = options.verbose === true;
  const show = (lines: readonly string[]): void => (options.json ? printStatus(lines.join("\n")) : printMarked(lines));
  const expected = await readExpectation(invocation);
  return withRun(invocation, async (project, operator) => {
    const plansPlaybooks = (asks: boolean): boolean => expected !== undefined || (asks && !options.yes);
    const shown = await planProject(project, { allowed, plansPlaybooks });
    throwIfStopped(project.signal);
    show(projectPlanText(summarisePlan(shown, project), whole));
    warnOfUnsetVariables(project);
    if (expected !== undefined) await requireExpected(shown, expected, project, report);
    if (changesStacks(shown, project))
      await operator.confirm(`Apply this${options.environment ? ` to ${options.environment}` : ""}?`);

    const review: Consent["review"] = async (key, plan, excess) => {
      const [headline, ...rest] = planText(plan, whole);
      const beyond =
        excess.length === 0 || (expected && options.yes)
          ? []
          : ["", "This goes beyond what was shown:", ...excess.map((one) => `  ${printable(one)}`)];
      const lines = ["", `${key}: ${headline}`, ...rest, ...beyond];
      if (excess.length === 0 || options.yes) return show(lines);
      return operator.alone(() => {
        show(lines);
        return operator.confirm(`Apply this to ${plan.stack}?`, `${plan.stack} was not changed.`);
      });
    };
    const summary = summariseResult(await applyProject(project, { shown, expected, allowed, review }), project);
    if (options.json) printJson(summary);
    else printResult([...outputLines(summary), "", ...summaryLines(summary, "Result")].join("\n"));
    if (!hasFailure(summary)) return;
    const hasRun = summary.entries.some(({ recap }) => recap !== undefined);
    const caution = hasRun ? " Playbooks then start afresh, unless you --skip them." : "";
    printStatus(`Not everything was applied. With the cause mended, applying again carries on.${caution}`);
    process.exitCode = 1;
  });
}

function outputLines({ entries }: ProjectSummary): string[] {
  const rows = entries.flatMap(({ name, outputValues = {} }) =>
    Object.entries(outputValues).map(([output, value]) => [`${name}.${output}`, value]),
  );
  return rows.length === 0 ? [] : ["", "Outputs:", ...formatTable(rows, "  ")];
}
