import { command, type Invocation } from "../../command.js";

export const version = command({
  usage: "version",
  summary: "print the versions of Kombustion and of cue",
  examples: ["cue version"],
  run: ({ engine, options }: Invocation<object>) => engine.cueVersion(options),
  view: async () => (await import("../../views/cue/version.js")).CueVersionView,
});
