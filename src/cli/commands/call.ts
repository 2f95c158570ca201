import type { Command as Parser } from "commander";
import type { CallOptions } from "../../engine/operations/functions/call.js";
import { command, type Invocation } from "../command.js";
import { withEnvironment, withFactOptions } from "../flags.js";

/** For `call` and `lookup`. */
export const withFacts = (parser: Parser): Parser =>
  withFactOptions(withEnvironment(parser))
    .option("--facts <file>", "more facts, as a YAML or JSON map")
    .option("--show-secrets", "print the password in an address; a Sensitive value is never printed");

export const call = command({
  usage: "call <name>",
  summary: "call a function and print its result as JSON",
  examples: [`call cidrsubnet --args '["10.0.0.0/16", 8, 2]'`, "call acme::double --args [21] --load-plugin acme.ts"],
  flags: (parser) => withFacts(parser.option("--args <json>", "the arguments, as a JSON list", "[]")),
  run: ({ engine, args, options }: Invocation<Omit<CallOptions, "name">>) =>
    engine.call({ ...options, name: args[0] as string }),
  view: async () => (await import("../views/call.js")).CallView,
});
