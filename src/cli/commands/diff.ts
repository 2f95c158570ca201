import type { Command as Parser } from "commander";
import type { DiffOptions } from "../../engine/options.js";
import { command, type Invocation } from "../command.js";
import { withExitCode, withJson, withReportFormat, withSelection, withTemplateOptions } from "../flags.js";

/** For `diff` and `update --preview`. */
export const withComparison = (parser: Parser): Parser =>
  withExitCode(
    withReportFormat(withJson(withTemplateOptions(parser).option("-r, --region <region>", "the fact region"))),
  );

export const diff = command({
  usage: "diff [templates...]",
  summary: "show how the expanded templates differ from those of a git revision",
  examples: ["diff", "diff stacks/app.yaml -e production", "diff --against origin/main --format markdown"],
  flags: (parser) =>
    withSelection(withComparison(parser.option("--against <revision>", "the git revision to compare with", "HEAD"))),
  run: ({ engine, args, options }: Invocation<DiffOptions>) => engine.diff({ ...options, targets: args }),
  view: async () => (await import("../views/diff.js")).DiffView,
});
