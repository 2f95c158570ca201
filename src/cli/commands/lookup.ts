import type { LookupOptions } from "../../engine/operations/functions/lookup.js";
import { command, type Invocation } from "../command.js";
import { withFacts } from "./call.js";

export const lookup = command({
  usage: "lookup <key>",
  summary: "look up a key in the Hiera data and print its value as JSON",
  examples: ["lookup vpc.cidr -e production", "lookup users --merge deep --facts web1.yaml --explain"],
  flags: (parser) =>
    withFacts(parser)
      .option("--merge <strategy>", "first, unique, hash or deep, or a JSON map with strategy and its options")
      .option("--type <type>", "the type that the value must have")
      .option("--default <value>", "what to print if there is no value: JSON, or else text")
      .option("--explain", "show each level that was tried"),
  run: ({ engine, args, options }: Invocation<Omit<LookupOptions, "key">>) =>
    engine.lookup({ ...options, key: args[0] as string }),
  view: async () => (await import("../views/lookup.js")).LookupView,
});
