import { PassThrough } from "node:stream";
import { type Command, CommanderError } from "commander";
import { createProgram } from "../../src/cli/program.js";
import { Terminal } from "../../src/cli/terminal.js";
import { systemClock } from "../../src/host/clock.js";

/** The whole program, on a terminal that nobody reads. */
const silentProgram = (): Command =>
  createProgram(
    new Terminal({
      stdin: new PassThrough().end(),
      stdout: new PassThrough().resume(),
      stderr: new PassThrough().resume(),
      variables: {},
      clock: systemClock,
      signals: { catch: () => {}, onStopRequest: () => () => {}, stopChildren: () => {} },
      directory: () => "/",
    }),
  );

/** The program and every command under it, hidden ones too. */
export const allCommands = (command: Command = silentProgram()): Command[] => [
  command,
  ...command.commands.flatMap((inner) => allCommands(inner)),
];

export const pathOf = (command: Command): string =>
  command.parent === null ? command.name() : `${pathOf(command.parent)} ${command.name()}`;

/** Parses arguments as the CLI does, and runs nothing. Gives the command that would run, or the parser's refusal. */
export function dryRun(args: readonly string[]): { path?: string; refusal?: CommanderError } {
  const program = silentProgram();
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
