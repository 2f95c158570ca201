import type { NewPluginOptions } from "../../../engine/operations/authoring/new.js";
import { command, type Invocation } from "../../command.js";

export const newPlugin = command({
  usage: "new <folder>",
  summary: "start a plugin, with an example and a test",
  examples: [
    "plugin new queues",
    "plugin new queues --name @acme/queues --prefix Acme",
    "plugin new servers --role web",
  ],
  flags: (parser) =>
    parser
      .option("--name <name>", "its npm name (default: the folder's)")
      .option("--prefix <prefix>", "the start of its types (default: from its name)")
      .option("--role <name>", "start with a role and no code, or add a role to the plugin in the folder"),
  run: ({ engine, args, options }: Invocation<Omit<NewPluginOptions, "folder">>) =>
    engine.newPlugin({ ...options, folder: args[0] as string }),
  defersSignals: true,
});
