import type { PackOptions } from "../../../engine/operations/authoring/pack.js";
import { command, type Invocation } from "../../command.js";

export const pack = command({
  usage: "pack [folder]",
  summary: "bundle a plugin into an archive",
  examples: ["plugin pack", "plugin pack ./queues --out queues.tgz"],
  flags: (parser) => parser.option("--out <file>", "the archive to write (default: <name>-<version>.tgz)"),
  run: ({ engine, args, options }: Invocation<PackOptions>) => engine.packPlugin({ ...options, folder: args[0] }),
  view: async () => (await import("../../views/plugin/pack.js")).PackView,
  defersSignals: true,
});
