import type { GraphOptions } from "../../engine/operations/graph.js";
import { command, type Invocation } from "../command.js";
import { withFactOptions, withObserved, withSelection, withTemplateOptions } from "../flags.js";

export const graph = command({
  usage: "graph [template]",
  summary: "draw a template's resources, or the project's stacks and playbooks, as Mermaid",
  examples: ["graph stacks/app.yaml", "graph -e production"],
  flags: (parser) =>
    withObserved(withFactOptions(withSelection(withTemplateOptions(parser)))).option(
      "--all",
      "draw every box and arrow, however many there are",
    ),
  run: ({ engine, args, options }: Invocation<GraphOptions>) => engine.graph({ ...options, targets: args }),
  view: async () => (await import("../views/graph.js")).GraphView,
});
