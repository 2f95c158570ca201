import { readTemplateAndSecrets, requireStack } from "../../stacks/deployed.js";
import { readOutputs } from "../../stacks/outputs.js";
import type { OutputsOptions } from "../options.js";
import type { Run } from "../run.js";
import { openDeployedStack } from "../stacks/deployed.js";

export async function outputs(run: Run, options: OutputsOptions): Promise<Record<string, string>> {
  const { aws, secrets } = await openDeployedStack(run, options);
  const stack = await requireStack(aws);
  const { shown, withheld } = await readOutputs(aws, stack, await readTemplateAndSecrets(aws, stack, secrets), secrets);
  if (withheld.length > 0) {
    run.report.warn("masked-value", `${withheld.join(", ")} may repeat a NoEcho value that this run does not have.`, {
      hint: "Pass each such value with --param. An output that does not hold one is then shown.",
    });
  }
  // `readOutputs` has masked each secret output whole. Masking part of a value would mislead a program that reads it.
  return run.mask.verbatim(shown);
}
