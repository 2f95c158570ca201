import type { AddOptions } from "../../engine/operations/plugins/add.js";
import { command, type Invocation } from "../command.js";

export const add = command({
  usage: "add <plugins...>",
  summary: "add plugins to the manifest and lock them",
  examples: [
    "add kombustion:storage",
    "add @acme/network@^1.2 --alias Net",
    "add github.com/acme/queues",
    "add ./my-plugin",
  ],
  flags: (parser) =>
    parser
      .option("--alias <prefix>", "use this in place of the plugin's own prefix")
      .option("--label <label>", "its key in the manifest (default: from its name)"),
  run: ({ engine, args, options }: Invocation<Omit<AddOptions, "plugins">>) =>
    engine.add({ ...options, plugins: args }),
  defersSignals: true,
});
