import { CommanderError, type ErrorOptions, type HelpContext, Option, Command as Parser } from "commander";
import packageJson from "../../package.json" with { type: "json" };
import type { Definition } from "./command.js";
import { COMMANDS } from "./commands/index.js";
import { collect, withGlobalOptions } from "./flags.js";
import { invoke } from "./invocation.js";
import type { OutputStream } from "./system.js";
import type { Terminal } from "./terminal.js";

/** A fault in the arguments of `command`. Its message is commander's, and may quote a secret. */
export class UsageError extends CommanderError {
  constructor(
    readonly command: Parser,
    code: string,
    message: string,
  ) {
    super(1, code, message);
  }
}

class ThrowingParser extends Parser {
  override createCommand(name?: string): Parser {
    return new ThrowingParser(name);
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
 * The parser neither prints an error nor exits: it throws a `CommanderError`, also after the help and the version.
 * Defining every command takes a tenth of a short run, so if `firstWord` names one the others are left out.
 */
export function createProgram(terminal: Terminal, firstWord?: string): Parser {
  const named = Object.values(COMMANDS)
    .flat()
    .find(({ usage }) => usage.split(" ")[0] === firstWord);
  const widthOf = ({ isTTY, columns }: OutputStream): number => (isTTY ? columns : undefined) ?? 80;
  const program = new ThrowingParser("kombustion")
    .exitOverride()
    .configureOutput({
      writeOut: (text) => terminal.write(text),
      writeErr: (text) => terminal.writeStderr(text),
      getOutHelpWidth: () => widthOf(terminal.system.stdout),
      getErrHelpWidth: () => widthOf(terminal.system.stderr),
    })
    .description(packageJson.description)
    .version(packageJson.version, "-v, --version")
    .enablePositionalOptions()
    .addOption(new Option("-p, --param <key=value>").argParser(collect).hideHelp())
    .addHelpText("after", "\nExample:\n  kombustion generate stack.yaml --stdout");
  withGlobalOptions(program);
  for (const [heading, definitions] of Object.entries(COMMANDS)) {
    program.commandsGroup(heading);
    for (const definition of definitions.filter((one) => (named ?? one) === one)) define(program, definition, terminal);
  }
  return program;
}

function define(parent: Parser, definition: Definition, terminal: Terminal): void {
  const { usage, summary, examples } = definition;
  const parser = parent.command(usage).description(summary);
  parser.addHelpText("after", `\nExamples:\n${examples.map((line) => `  kombustion ${line}`).join("\n")}`);
  if ("commands" in definition) {
    for (const inner of definition.commands) define(parser, inner, terminal);
    return;
  }
  definition.flags?.(parser);
  withGlobalOptions(parser).action(() => invoke(definition, parser, terminal));
}
