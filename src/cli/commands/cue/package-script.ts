import type { PackageScriptOptions } from "../../../engine/operations/cue/package-script.js";
import { command, type Invocation } from "../../command.js";
import { withOutput, withRequest } from "./flags.js";

export const packageScript = command({
  usage: "package-script <folder>",
  summary: "make one script of a package and its imports, and check that it compiles",
  examples: [
    "cue package-script ./website --output raw",
    "cue package-script ./website --pkg scripts --var website --out-file scripts/website.cue",
  ],
  flags: (parser) =>
    withRequest(withOutput(parser))
      .option("-o, --output <format>", "raw for the script, or cue for a field that holds it", "cue")
      .option("--var <name>", "the name of that field", "_script"),
  run: ({ engine, args, options }: Invocation<Omit<PackageScriptOptions, "folder">>) =>
    engine.cuePackageScript({ ...options, folder: args[0] as string }),
  view: async () => (await import("../../views/cue/output.js")).CueOutputView,
});
