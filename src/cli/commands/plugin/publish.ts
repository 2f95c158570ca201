import { Option } from "commander";
import type { PublishOptions } from "../../../engine/operations/authoring/publish.js";
import { command, type Invocation } from "../../command.js";

export const publish = command({
  usage: "publish [folder]",
  summary: "test and pack a plugin, and hand it to npm publish",
  examples: ["plugin publish --dry-run", "plugin publish ./queues --access public"],
  flags: (parser) =>
    parser
      .optionsGroup("Passed to npm:")
      .option("--dry-run", "do all but the upload")
      .option("--tag <tag>", "the dist-tag (default: latest; a pre-release needs another)")
      .addOption(new Option("--access <level>", "who may read it").choices(["public", "restricted"]))
      .option("--otp <code>", "a one-time password")
      .option("--provenance", "attest where it was built")
      .option("--registry <url>", "the registry"),
  run: ({ engine, args, options }: Invocation<PublishOptions>) => engine.publishPlugin({ ...options, folder: args[0] }),
  view: async () => (await import("../../views/plugin/examples.js")).ExamplesView,
  defersSignals: true,
});
