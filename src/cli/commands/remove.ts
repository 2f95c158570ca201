import { command, type Invocation } from "../command.js";

export const remove = command({
  usage: "remove <plugins...>",
  summary: "take plugins out of the manifest and the lock",
  examples: ["remove network"],
  run: ({ engine, args, options }: Invocation<object>) => engine.remove({ ...options, plugins: args }),
  defersSignals: true,
});
