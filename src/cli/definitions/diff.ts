import { type Command, Option } from "commander";
import { type Definition, withJson } from "../define.js";
import { withSelection, withTemplateOptions } from "./options.js";

/** For `diff` and `update --preview`. */
export const withComparison = (command: Command): Command =>
  withJson(withTemplateOptions(command).option("-r, --region <region>", "the fact region"))
    .addOption(new Option("--format <format>", "how to print it").choices(["text", "markdown", "json"]).default("text"))
    .option("--exit-code", "exit 2 if there are changes");

export const DIFF_COMMANDS: Definition[] = [
  {
    usage: "diff [templates...]",
    summary: "show how the expanded templates differ from those of a git revision",
    examples: ["diff", "diff stacks/app.yaml -e production", "diff --against origin/main --format markdown"],
    load: () => import("../commands/diff.js"),
    options: (command) =>
      withSelection(withComparison(command.option("--against <revision>", "the git revision to compare with", "HEAD"))),
  },
];
