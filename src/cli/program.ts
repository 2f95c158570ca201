import { Command, Option } from "commander";
import packageJson from "../../package.json" with { type: "json" };
import { collect, define, withGlobalOptions } from "./define.js";
import { AUTHOR_COMMANDS } from "./definitions/authors.js";
import { CUE_COMMANDS } from "./definitions/cue.js";
import { DIFF_COMMANDS } from "./definitions/diff.js";
import { FUNCTION_COMMANDS } from "./definitions/functions.js";
import { GRAPH_COMMANDS } from "./definitions/graph.js";
import { PIPELINE_COMMANDS } from "./definitions/pipelines.js";
import { PLAYBOOK_COMMANDS } from "./definitions/playbooks.js";
import { PLUGIN_COMMANDS } from "./definitions/plugins.js";
import { SCHEMA_COMMANDS } from "./definitions/schema.js";
import { STACK_COMMANDS } from "./definitions/stacks.js";
import { TEMPLATE_COMMANDS } from "./definitions/templates.js";
import { printable } from "./print.js";

const GROUPS = {
  "Templates, offline:": [...TEMPLATE_COMMANDS, ...DIFF_COMMANDS, ...GRAPH_COMMANDS, ...SCHEMA_COMMANDS],
  "Stacks, and plan and apply for playbooks too:": STACK_COMMANDS,
  "Playbooks:": PLAYBOOK_COMMANDS,
  "Pipelines:": [...PIPELINE_COMMANDS, ...CUE_COMMANDS],
  "Functions:": FUNCTION_COMMANDS,
  "Plugins in a project:": PLUGIN_COMMANDS,
  "Plugin authors:": AUTHOR_COMMANDS,
};

/** Defining every command takes a tenth of a short run, so if `firstWord` names one the others are left out. */
export function createProgram(firstWord?: string): Command {
  const named = Object.values(GROUPS)
    .flat()
    .find(({ usage }) => usage.split(" ")[0] === firstWord);
  const program = new Command("kombustion")
    .description(packageJson.description)
    .version(packageJson.version, "-v, --version")
    .enablePositionalOptions()
    .showHelpAfterError("(add --help for usage)")
    // A mistyped option may carry a secret after its equals sign.
    .configureOutput({
      outputError: (text, write) => write(printable(text.replace(/(unknown option '[^=']*)=.*'/, "$1'"))),
    })
    .addOption(new Option("-p, --param <key=value>").argParser(collect).hideHelp())
    .addHelpText("after", "\nExample:\n  kombustion generate stack.yaml --stdout");
  withGlobalOptions(program);
  for (const [heading, definitions] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const definition of definitions) if ((named ?? definition) === definition) define(program, definition);
  }
  return program;
}
