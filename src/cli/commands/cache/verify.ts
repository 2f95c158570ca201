import { command, type Invocation } from "../../command.js";
import { withJson } from "../../flags.js";

export const verify = command({
  usage: "verify",
  summary: "check every archive in it, and in the project's cache/",
  examples: ["cache verify"],
  flags: withJson,
  run: ({ engine, options }: Invocation<object>) => engine.verifyCache(options),
  view: async () => (await import("../../views/cache/verify.js")).CacheVerifyView,
  defersSignals: true,
});
