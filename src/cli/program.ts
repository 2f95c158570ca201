import { Command, CommanderError, type ErrorOptions, type HelpContext, Option } from "commander";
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
import { catchSignals } from "./signals.js";

const GROUPS = {
  "Templates, offline:": [...TEMPLATE_COMMANDS, ...DIFF_COMMANDS, ...GRAPH_COMMANDS, ...SCHEMA_COMMANDS],
  "Stacks, and plan and apply for playbooks too:": STACK_COMMANDS,
  "Playbooks:": PLAYBOOK_COMMANDS,
  "Pipelines:": [...PIPELINE_COMMANDS, ...CUE_COMMANDS],
  "Functions:": FUNCTION_COMMANDS,
  "Plugins in a project:": PLUGIN_COMMANDS,
  "Plugin authors:": AUTHOR_COMMANDS,
};

/** These write files and never wait on a pipe, so a signal can wait for them. */
const WRITERS = new Set([...SCHEMA_COMMANDS, ...PLUGIN_COMMANDS, ...AUTHOR_COMMANDS]);

/** A fault in the arguments of `command`. Its message is commander's, and may quote a secret. */
export class UsageError extends CommanderError {
  constructor(
    readonly command: Command,
    code: string,
    message: string,
  ) {
    super(1, code, message);
  }
}

class ThrowingCommand extends Command {
  override createCommand(name?: string): Command {
    return new ThrowingCommand(name);
  }

  override error(message: string, { code = "commander.error" }: ErrorOptions = {}): never {
    throw new UsageError(this, code, message);
  }

  /** Commander takes whatever follows `help` for a command, and fails without a word if there is no such one. */
  override help(context?: HelpContext | ((text: string) => string)): never {
    const [first, topic = "help"] = this.args;
    if (first !== "help") return super.help(context as HelpContext);
    if (["help", "--help", "-h"].includes(topic)) return super.help();
    return this.error(`'${topic}'`, { code: `commander.unknown${topic.startsWith("-") ? "Option" : "Command"}` });
  }
}

/**
 * It neither prints an error nor exits: it throws a `CommanderError`, also after the help and the version. Defining
 * every command takes a tenth of a short run, so if `firstWord` names one the others are left out.
 */
export function createProgram(firstWord?: string): Command {
  const named = Object.values(GROUPS)
    .flat()
    .find(({ usage }) => usage.split(" ")[0] === firstWord);
  const program = new ThrowingCommand("kombustion")
    .exitOverride()
    .description(packageJson.description)
    .version(packageJson.version, "-v, --version")
    .enablePositionalOptions()
    .addOption(new Option("-p, --param <key=value>").argParser(collect).hideHelp())
    .addHelpText("after", "\nExample:\n  kombustion generate stack.yaml --stdout");
  withGlobalOptions(program);
  for (const [heading, definitions] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const definition of definitions.filter((one) => (named ?? one) === one)) {
      const command = define(program, definition);
      if (WRITERS.has(definition)) command.hook("preAction", catchSignals);
    }
  }
  return program;
}
