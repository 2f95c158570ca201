import { command, type Invocation } from "../../command.js";

export const dir = command({
  usage: "dir",
  summary: "print where it is",
  examples: ["cache dir"],
  run: ({ engine, options }: Invocation<object>) => engine.cacheDirectory(options),
  view: async () => (await import("../../views/cache/dir.js")).CacheDirectoryView,
  defersSignals: true,
});
