import type { Command } from "commander";
import type { Definition } from "../define.js";
import { withEnvironment, withFactOptions } from "./options.js";

const withFacts = (command: Command): Command =>
  withFactOptions(withEnvironment(command))
    .option("--facts <file>", "more facts, as a YAML or JSON map")
    .option("--show-secrets", "print the password in an address; a Sensitive value is never printed");

export const FUNCTION_COMMANDS: Definition[] = [
  {
    usage: "call <name>",
    summary: "call a function and print its result as JSON",
    examples: [`call cidrsubnet --args '["10.0.0.0/16", 8, 2]'`, "call acme::double --args [21] --load-plugin acme.ts"],
    load: () => import("../commands/call.js"),
    options: (command) => withFacts(command.option("--args <json>", "the arguments, as a JSON list", "[]")),
  },
  {
    usage: "lookup <key>",
    summary: "look up a key in the Hiera data and print its value as JSON",
    examples: ["lookup vpc.cidr -e production", "lookup users --merge deep --facts web1.yaml --explain"],
    load: () => import("../commands/lookup.js"),
    options: (command) =>
      withFacts(command)
        .option("--merge <strategy>", "first, unique, hash or deep, or a JSON map with strategy and its options")
        .option("--type <type>", "the type that the value must have")
        .option("--default <value>", "what to print if there is no value: JSON, or else text")
        .option("--explain", "show each level that was tried"),
  },
];
