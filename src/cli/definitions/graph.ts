import { type Definition, withJson } from "../define.js";
import { withFactOptions, withObserved, withSelection, withTemplateOptions } from "./options.js";

export const GRAPH_COMMANDS: Definition[] = [
  {
    usage: "explain <template> [logical-id]",
    summary: "say which line, plugin, version and step made each resource",
    examples: ["explain stacks/app.yaml", "explain app OrdersDeadLetter -e production"],
    load: () => import("../commands/explain.js"),
    options: (command) => withJson(withObserved(withFactOptions(withTemplateOptions(command)))),
  },
  {
    usage: "graph [template]",
    summary: "draw a template's resources, or the project's stacks and playbooks, as Mermaid",
    examples: ["graph stacks/app.yaml", "graph -e production"],
    load: () => import("../commands/graph.js"),
    options: (command) =>
      withObserved(withFactOptions(withSelection(withTemplateOptions(command)))).option(
        "--all",
        "draw every box and arrow, however many there are",
      ),
  },
];
