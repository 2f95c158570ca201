import type { ExplainOptions } from "../../engine/operations/explain.js";
import { command, type Invocation } from "../command.js";
import { withFactOptions, withJson, withObserved, withTemplateOptions } from "../flags.js";

export const explain = command({
  usage: "explain <template> [logical-id]",
  summary: "say which line, plugin, version and step made each resource",
  examples: ["explain stacks/app.yaml", "explain app OrdersDeadLetter -e production"],
  flags: (parser) => withJson(withObserved(withFactOptions(withTemplateOptions(parser)))),
  run: ({ engine, args, options }: Invocation<Omit<ExplainOptions, "template">>) =>
    engine.explain({ ...options, template: args[0] as string, logicalId: args[1] }),
  view: async () => (await import("../views/explain.js")).ExplainView,
});
