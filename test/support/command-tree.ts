import { type Command, CommanderError } from "commander";
import { createProgram } from "../../src/cli/program.js";

/** The program and every command under it, hidden ones too. */
export const allCommands = (command: Command = createProgram()): Command[] => [
  command,
  ...command.commands.flatMap((inner) => allCommands(inner)),
];

export const pathOf = (command: Command): string =>
  command.parent === null ? command.name() : `${pathOf(command.parent)} ${command.name()}`;

/** Parses arguments as the CLI does, and runs nothing. Gives the command that would run, or the parser's refusal. */
export function dryRun(args: readonly string[]): { path?: string; refusal?: CommanderError } {
  const program = createProgram();
  let path: string | undefined;
  for (const command of allCommands(program)) {
    command.exitOverride().configureOutput({ writeOut: () => {}, writeErr: () => {} });
    if (command.commands.length > 0) continue;
    command.action(() => {
      path = pathOf(command);
    });
  }
  try {
    program.parse(args, { from: "user" });
    return { path };
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    return { refusal: error };
  }
}
