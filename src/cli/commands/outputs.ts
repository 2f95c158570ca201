import type { OutputsOptions } from "../../engine/options.js";
import { command, type Invocation } from "../command.js";
import { withJson } from "../flags.js";
import { withSecretValues, withStack } from "../stack-flags.js";

export const outputs = command({
  usage: "outputs [template]",
  summary: "show a stack's outputs",
  examples: ["outputs stacks/app.yaml -e production --json", "outputs network -e production"],
  flags: (parser) => withSecretValues(withJson(withStack(parser))),
  run: ({ engine, args, options }: Invocation<OutputsOptions>) => engine.outputs({ ...options, targets: args }),
  view: async () => (await import("../views/outputs.js")).OutputsView,
});
