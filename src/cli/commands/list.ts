import { command, type Invocation } from "../command.js";
import { withJson } from "../flags.js";

export const list = command({
  usage: "list",
  summary: "show the project's plugins",
  examples: ["list", "list --json"],
  flags: withJson,
  run: ({ engine, options }: Invocation<object>) => engine.list(options),
  view: async () => (await import("../views/list.js")).ListView,
  defersSignals: true,
});
