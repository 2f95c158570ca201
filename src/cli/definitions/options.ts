import { type Command, InvalidArgumentError } from "commander";
import { collect } from "../define.js";

export const withEnvironment = (command: Command): Command =>
  command.option("-e, --environment <name>", "one of the manifest's environments");

/** For every command that expands a template. */
export const withTemplateOptions = (command: Command): Command => withParameters(withEnvironment(command));

export const withParameters = (command: Command): Command =>
  command
    .option("-p, --param <key=value>", "set a parameter; repeatable", collect)
    .option("--read-parameters <file>", "read parameters from a JSON list of {ParameterKey, ParameterValue}")
    .option("-b, --generate-default-outputs", "export an output for each AWS resource that you wrote");

/** For a command that has a stack's facts, and no stack. */
export const withFactOptions = (command: Command): Command =>
  command.option("-r, --region <region>", "the fact region").option("--stack-name <name>", "the fact stack");

export const withObserved = (command: Command): Command =>
  command.option("--observed <file>", "what a Pipeline's steps see as deployed");

/** `plan` and `apply` list their flags under these, and refuse those of the other kind of file. */
export const STACK_HEADING = "For a template:";
export const PLAYBOOK_HEADING = "For a playbook:";

export const wholeNumber =
  (most = Number.MAX_SAFE_INTEGER) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(
      `Give a whole number from 1${most === Number.MAX_SAFE_INTEGER ? " up" : ` to ${most}`}.`,
    );
  };

export function seconds(text: string): number {
  if (Number(text) > 0) return Number(text);
  throw new InvalidArgumentError("Give a number of seconds above 0.");
}
