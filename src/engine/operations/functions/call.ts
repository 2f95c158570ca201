import { failure } from "../../../diagnostics/diagnostic.js";
import { mapping } from "../../../documents/value.js";
import { Evaluator } from "../../../functions/expressions.js";
import type { Run } from "../../run.js";
import { evaluate, type FunctionOptions, type FunctionResult } from "./evaluate.js";
import { readJsonFlag } from "./json-flag.js";

const EXAMPLE = '[["a", "b"], "-"]';

export interface CallOptions extends FunctionOptions {
  readonly name: string;
  /** The text of a JSON list. */
  readonly args?: string | undefined;
}

export async function call(run: Run, options: CallOptions): Promise<FunctionResult> {
  const args = readJsonFlag("--args", options.args ?? "[]", EXAMPLE);
  if (!Array.isArray(args)) {
    throw failure("bad-flag", "--args must be a JSON list, with one item for each argument.", {
      hint: `Write --args '${EXAMPLE}'.`,
    });
  }
  const expression = mapping({ "Fn::Call": [options.name, ...args] });
  return evaluate(run, options, (frame) => new Evaluator().evaluate(expression, frame));
}
