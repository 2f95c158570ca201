import { Option, type Command as Parser } from "commander";
import type { UpdateOptions } from "../../engine/operations/plugins/update.js";
import { command, type Invocation } from "../command.js";
import { withComparison } from "./diff.js";

const PREVIEW_HEADING = "With --preview:";

function withPreview(parser: Parser): Parser {
  parser.option("--preview", "write nothing, and show what would change in the expanded templates");
  return withComparison(parser.optionsGroup(PREVIEW_HEADING)).hook("preAction", () => {
    const stray = parser.options.find(
      (one) => one.helpGroupHeading === PREVIEW_HEADING && parser.getOptionValueSource(one.attributeName()) === "cli",
    );
    // Without this error, a user who forgot --preview would have the lock rewritten.
    if (stray !== undefined && !parser.opts().preview) parser.error(`error: ${stray.long} needs --preview`);
  });
}

export const update = command({
  usage: "update [plugins...]",
  summary: "move pins to the newest versions that the manifest allows",
  examples: ["update", "update network", "update --preview"],
  // -y is accepted and ignored, so that scripts written for the Go kombustion still work.
  flags: (parser) => withPreview(parser.addOption(new Option("-y").hideHelp())),
  run: ({ engine, args, options }: Invocation<UpdateOptions>) => engine.update({ ...options, plugins: args }),
  view: async () => (await import("../views/update.js")).UpdateView,
  defersSignals: true,
});
