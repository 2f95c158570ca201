import { failure } from "../../diagnostics/diagnostic.js";
import { deleteStack } from "../../stacks/delete.js";
import type { TargetFlags } from "../../stacks/target.js";
import type { Invocation } from "../invocation.js";
import { printStatus } from "../print.js";
import { withStack } from "../stacks/with-stack.js";

interface Options extends TargetFlags {
  retain?: string[];
  force?: boolean;
  all?: boolean;
  parallel: number;
}

export async function run(invocation: Invocation<Options>): Promise<void> {
  const { options, report, givenFlags } = invocation;
  if (options.all) return (await import("../project/delete-project.js")).run(invocation);
  for (const { name } of givenFlags.filter((flag) => /^--(only|skip|parallel)$/.test(flag.name)))
    throw failure("bad-flag", `${name} is for --all.`, { hint: "Add --all, or name one stack." });
  const retain = options.retain?.flatMap((ids) => ids.split(","));
  return withStack(invocation, async (aws, secrets) => {
    if (await deleteStack(aws, { retain, force: options.force }, secrets, report))
      printStatus(`Deleted ${aws.target.stackName}.`);
  });
}
