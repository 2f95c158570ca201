import type { Command } from "commander";
import { withoutAddressPasswords } from "../diagnostics/address-passwords.js";
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { nearest } from "../diagnostics/suggest.js";
import { hideMisplaced } from "../engine/misplaced-secrets.js";
import type { UsageError } from "./program.js";
import type { System } from "./system.js";

/** Flags of `puppet lookup` that have another name here. */
const OTHER_NAMES = new Map([["--node", "--host"]]);

/** Turns commander's error into a diagnostic, so that it looks like every other error. */
export function describeUsage(
  { command, code, message }: UsageError,
  args: readonly string[],
  system: System,
): Diagnostic {
  const text = message.replace(/^error: /, "").replace(/\n\(Did you mean .*\)$/, "");
  const hide = hideMisplaced(args, system);
  const quoted = /'(.*)'/s.exec(text)?.[1] ?? "";
  const help = command.createHelp();
  const error = (problem: string, meant?: string): Diagnostic => ({
    severity: "error",
    code: "usage",
    message: withoutAddressPasswords(hide(problem)),
    hint: meant === undefined ? `See ${pathOf(command)} --help.` : `Did you mean ${meant}?`,
  });
  switch (code) {
    case "commander.unknownOption": {
      // What is joined to a mistyped flag may be a secret.
      const flag = /^(--[^=\s]*|-.)/su.exec(quoted)?.[0] ?? "";
      const flags = help.visibleOptions(command).flatMap(({ long }) => long ?? []);
      const longer = flags.filter((one) => one.startsWith(`${flag}-`)).join(" or ");
      return error(
        `${flag} is an unknown option.`,
        nearest(OTHER_NAMES.get(flag) ?? flag, flags, 2) ?? (longer || undefined),
      );
    }
    case "commander.unknownCommand": {
      const names = help.visibleCommands(command).map((one) => one.name());
      return error(`${quoted} is an unknown command.`, nearest(quoted, names));
    }
    case "commander.missingArgument":
      return error(`The argument <${quoted}> is missing.`);
    case "commander.optionMissingArgument":
      return error(`The option ${quoted} has no value.`);
    default:
      return error(text.replace(/^[a-z]/, (first) => first.toUpperCase()).replace(/\.?$/, "."));
  }
}

function pathOf(command: Command): string {
  return command.parent === null ? command.name() : `${pathOf(command.parent)} ${command.name()}`;
}
