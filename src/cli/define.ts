import type { Command } from "commander";
import { type CommandModule, runCommand } from "./invocation.js";

export interface Definition {
  /** The command's name and arguments, as commander writes them. */
  readonly usage: string;
  readonly summary: string;
  readonly examples: readonly string[];
  readonly options?: (command: Command) => unknown;
  /** Absent for a group, which has `commands`. */
  readonly load?: () => Promise<CommandModule<never>>;
  readonly commands?: readonly Definition[];
}

export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export const withJson = (command: Command): Command => command.option("--json", "print JSON");

/** The original's global flags. They are accepted before and after the command. */
export function withGlobalOptions(command: Command): Command {
  return command
    .optionsGroup("Global options:")
    .option("--manifest-file <path>", "the manifest (default: kombustion.yaml)")
    .option("--load-plugin <path>", "also load this plugin folder, file or archive; repeatable", collect)
    .option("--offline", "forbid downloading plugins")
    .option("--verbose", "show plugins' logs and other notes")
    .option("--profile <name>", "the AWS profile");
}

export function define(
  parent: Command,
  { usage, summary, examples, options, load, commands = [] }: Definition,
): Command {
  const command = parent.command(usage).description(summary);
  command.addHelpText("after", `\nExamples:\n${examples.map((line) => `  kombustion ${line}`).join("\n")}`);
  for (const inner of commands) define(command, inner);
  if (load === undefined) return command;
  options?.(command);
  return withGlobalOptions(command).action(() => runCommand(command, load));
}
