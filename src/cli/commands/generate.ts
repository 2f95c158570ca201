import { Option } from "commander";
import type { ProjectGenerateOptions } from "../../engine/options.js";
import { command, type Invocation } from "../command.js";
import { withFactOptions, withObserved, withSelection, withTemplateOptions } from "../flags.js";

export const generate = command({
  usage: "generate [templates...]",
  summary: "expand templates, or all of the project's, into plain CloudFormation",
  examples: [
    "generate stacks/app.yaml",
    "generate stacks/app.yaml -e production -p Size=large --stdout",
    "generate -e production",
  ],
  flags: (parser) =>
    withObserved(withFactOptions(withSelection(withTemplateOptions(parser))))
      .option("-w, --write-parameters", "also write the merged parameters to <name>-params.json")
      .option("-d, --output-directory <folder>", "where to write", "compiled")
      .option("--stdout", "print the template and do not write it")
      .addOption(new Option("--format <format>", "what to write").choices(["yaml", "json"]).default("yaml")),
  run: ({ engine, args, options }: Invocation<ProjectGenerateOptions>) =>
    engine.generate({ ...options, targets: args }),
  view: async () => (await import("../views/generate.js")).GenerateView,
});
