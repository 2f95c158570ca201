import { command, type Invocation } from "../command.js";
import type { InitFlags } from "../init-questions.js";

export const init = command({
  usage: "init",
  summary: "start a project: a manifest, a first stack, and schemas for editors",
  examples: ["init", "init --name Shop --environments production,staging"],
  flags: (parser) =>
    parser
      .option("-n, --name <name>", "the project's name (default: the folder's)")
      .option("--environments <names>", "its environments, separated by commas")
      .option("-r, --region <region>", "its AWS region"),
  run: async (invocation: Invocation<InitFlags>) => {
    const { askInitOptions } = await import("../init-questions.js");
    return invocation.engine.init(await askInitOptions(invocation));
  },
  defersSignals: true,
});
