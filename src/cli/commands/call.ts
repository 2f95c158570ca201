import { failure } from "../../diagnostics/diagnostic.js";
import { mapping } from "../../documents/value.js";
import { Evaluator } from "../../functions/expressions.js";
import type { Invocation } from "../invocation.js";
import { type FunctionOptions, printValueOf, readJsonFlag } from "../with-functions.js";

const EXAMPLE = '[["a", "b"], "-"]';

export async function run(invocation: Invocation<FunctionOptions & { args: string }>): Promise<void> {
  const args = readJsonFlag("--args", invocation.options.args, EXAMPLE);
  if (!Array.isArray(args)) {
    throw failure("bad-flag", "--args must be a JSON list, with one item for each argument.", {
      hint: `Write --args '${EXAMPLE}'.`,
    });
  }
  const call = mapping({ "Fn::Call": [invocation.args[0] as string, ...args] });
  await printValueOf(invocation, (frame) => new Evaluator().evaluate(call, frame));
}
