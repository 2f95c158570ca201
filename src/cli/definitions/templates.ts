import { Option } from "commander";
import { type Definition, withJson } from "../define.js";
import { withFactOptions, withObserved, withSelection, withTemplateOptions } from "./options.js";
import { withPlaybookInputs } from "./playbooks.js";

export const TEMPLATE_COMMANDS: Definition[] = [
  {
    usage: "generate [templates...]",
    summary: "expand templates, or all of the project's, into plain CloudFormation",
    examples: [
      "generate stacks/app.yaml",
      "generate stacks/app.yaml -e production -p Size=large --stdout",
      "generate -e production",
    ],
    load: () => import("../commands/generate.js"),
    options: (command) =>
      withObserved(withFactOptions(withSelection(withTemplateOptions(command))))
        .option("-w, --write-parameters", "also write the merged parameters to <name>-params.json")
        .option("-d, --output-directory <folder>", "where to write", "compiled")
        .option("--stdout", "print the template and do not write it")
        .addOption(new Option("--format <format>", "what to write").choices(["yaml", "json"]).default("yaml")),
  },
  {
    usage: "validate [files...]",
    summary: "check templates against AWS's schemas, rules and quotas, playbooks, or the whole project",
    examples: ["validate stacks/*.yaml -e production", "validate site.yml -i inventory", "validate -e production"],
    load: () => import("../commands/validate.js"),
    options: (command) =>
      withJson(withPlaybookInputs(withObserved(withFactOptions(withSelection(withTemplateOptions(command)))))),
  },
];
