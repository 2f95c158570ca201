import type { LookupOptions } from "../../engine/operations/functions/lookup.js";
import { command, type Invocation } from "../command.js";
import { withPlaybookInputs } from "../playbook-flags.js";
import { withFacts } from "./call.js";

export const lookup = command({
  usage: "lookup <key>",
  summary: "look up a key in the Hiera data and print its value as JSON",
  examples: [
    "lookup vpc.cidr -e production",
    "lookup users --merge deep --facts web1.yaml --explain",
    "lookup port --playbook site.yml -i inventory --host web1 --role nginx --explain",
  ],
  flags: (parser) =>
    withPlaybookInputs(withFacts(parser))
      .option("--host <name>", "look it up with this host's variables; the host is not reached")
      .option("--playbook <file>", "also with those of the first play here that runs on the host")
      .option("--role <name>", "as a task of this role in the playbook would")
      .option("--merge <strategy>", "first, unique, hash or deep, or a JSON map with strategy and its options")
      .option("--type <type>", "the type that the value must have")
      .option("--default <value>", "what to print if there is no value: JSON, or else text")
      .option("--explain", "show each level that was tried"),
  run: ({ engine, args, options }: Invocation<Omit<LookupOptions, "key">>) =>
    engine.lookup({ ...options, key: args[0] as string }),
  view: async () => (await import("../views/lookup.js")).LookupView,
});
