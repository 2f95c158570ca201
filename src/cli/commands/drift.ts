import type { StackOptions } from "../../engine/options.js";
import { command, type Invocation } from "../command.js";
import { withExitCode, withJson } from "../flags.js";
import { withStack } from "../stack-flags.js";

export const drift = command({
  usage: "drift [template]",
  summary: "show what was changed outside CloudFormation",
  examples: ["drift stacks/app.yaml -e production --exit-code"],
  flags: (parser) => withExitCode(withJson(withStack(parser))),
  run: ({ engine, args, options }: Invocation<StackOptions>) => engine.drift({ ...options, targets: args }),
  view: async () => (await import("../views/drift.js")).DriftView,
});
