import { Option } from "commander";
import type { LockOptions } from "../../engine/operations/plugins/lock.js";
import { command, type Invocation } from "../command.js";

export const lock = command({
  usage: "lock",
  summary: "pin the manifest's plugins in kombustion.lock",
  examples: ["lock", "lock --check"],
  flags: (parser) =>
    parser
      .option("--check", "write nothing, and fail if the lock does not match the manifest")
      .addOption(new Option("--migrate", "replace a lock that the Go kombustion wrote").conflicts("check")),
  run: ({ engine, options }: Invocation<LockOptions>) => engine.lock(options),
  defersSignals: true,
});
