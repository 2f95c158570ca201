import { Option } from "commander";
import { type Definition, withJson } from "../define.js";
import { withFactOptions, withObserved, withTemplateOptions } from "./options.js";

export const TEMPLATE_COMMANDS: Definition[] = [
  {
    usage: "generate <templates...>",
    summary: "expand templates into plain CloudFormation",
    examples: ["generate stacks/app.yaml", "generate stacks/app.yaml -e production -p Size=large --stdout"],
    load: () => import("../commands/generate.js"),
    options: (command) =>
      withObserved(withFactOptions(withTemplateOptions(command)))
        .option("-w, --write-parameters", "also write the merged parameters to <name>-params.json")
        .option("-d, --output-directory <folder>", "where to write", "compiled")
        .option("--stdout", "print the template and do not write it")
        .addOption(new Option("--format <format>", "what to write").choices(["yaml", "json"]).default("yaml")),
  },
  {
    usage: "validate <templates...>",
    summary: "check templates offline, against AWS's schemas, rules and quotas",
    examples: ["validate stacks/*.yaml -e production"],
    load: () => import("../commands/validate.js"),
    options: (command) => withJson(withObserved(withFactOptions(withTemplateOptions(command)))),
  },
];
