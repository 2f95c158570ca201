import { command, type Invocation } from "../../command.js";

export const clean = command({
  usage: "clean",
  summary: "empty it; the project's cache/ is left alone",
  examples: ["cache clean"],
  run: ({ engine, options }: Invocation<object>) => engine.cleanCache(options),
  defersSignals: true,
});
