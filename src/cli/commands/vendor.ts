import { command, type Invocation } from "../command.js";

export const vendor = command({
  usage: "vendor",
  summary: "copy the locked plugins into the project's cache/ folder",
  examples: ["vendor"],
  run: ({ engine, options }: Invocation<object>) => engine.vendor(options),
  defersSignals: true,
});
