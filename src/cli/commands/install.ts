import { command, type Invocation } from "../command.js";

export const install = command({
  usage: "install",
  summary: "download the locked plugins into the cache",
  examples: ["install", "install --offline"],
  run: ({ engine, options }: Invocation<object>) => engine.install(options),
  defersSignals: true,
});
