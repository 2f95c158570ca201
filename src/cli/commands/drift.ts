import { counted } from "../../diagnostics/counted.js";
import { detectDrift } from "../../stacks/drift.js";
import type { TargetFlags } from "../../stacks/target.js";
import type { Invocation } from "../invocation.js";
import { printJson, printResult } from "../print.js";
import { withStack } from "../stacks/with-stack.js";

export function run(invocation: Invocation<TargetFlags & { json?: boolean; exitCode?: boolean }>): Promise<void> {
  const { options, report } = invocation;
  return withStack(invocation, async (aws, secrets) => {
    const stack = aws.target.stackName;
    const drifts = await detectDrift(aws, secrets, report);
    const lines = drifts.flatMap(({ status, logicalId, type, properties }) => [
      `${status} ${logicalId} (${type})`,
      ...properties.map(({ path, expected, actual }) => `    ${path}: expected ${expected}, found ${actual}`),
    ]);
    const total =
      drifts.length === 0
        ? `No drift was found in ${stack}.`
        : `${counted(drifts.length, "resource")} of ${stack} drifted.`;
    if (options.json) printJson({ stack, drifts });
    else printResult([...lines, total].join("\n"));
    if (options.exitCode && drifts.length > 0) process.exitCode = 2;
  });
}
