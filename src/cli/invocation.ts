import type { Command } from "commander";
import { type Diagnostic, failure, KombustionError } from "../diagnostics/diagnostic.js";
import { Report } from "../diagnostics/report.js";
import { errorMessage } from "../diagnostics/system-error.js";
import { systemClock } from "../host/clock.js";
import type { Workspace } from "../host/project.js";
import { hideMisplaced, isStrayPair } from "./misplaced-secrets.js";
import { maskOutput, printDiagnostics, printFailureAsJson } from "./print.js";
import { downloadProgress } from "./progress.js";
import { wasAskedToStop } from "./signals.js";

interface GlobalOptions {
  manifestFile?: string;
  loadPlugin?: string[];
  offline?: boolean;
  verbose?: boolean;
  profile?: string;
}

/** What a command is given. Whatever it leaves in `report` is printed when it ends. */
export interface Invocation<Options = object> {
  readonly args: string[];
  readonly options: Options & GlobalOptions;
  readonly workspace: Workspace;
  readonly report: Report;
  /** Those that were typed after the command, each with its heading in the help. */
  readonly givenFlags: readonly { readonly name: string; readonly heading: string | undefined }[];
}

export interface CommandModule<Options> {
  run(invocation: Invocation<Options>): Promise<void>;
}

export async function runCommand(command: Command, load: () => Promise<CommandModule<never>>): Promise<void> {
  const options = mergedOptions(command) as GlobalOptions;
  refuseStrayPair(command);
  const report = new Report();
  try {
    const workspace: Workspace = {
      directory: workingDirectory(),
      variables: process.env,
      clock: systemClock,
      manifestFile: options.manifestFile,
      offline: options.offline,
      onDownload: downloadProgress(),
      onCredentials: maskOutput,
    };
    const givenFlags = command.options
      .filter((option) => command.getOptionValueSource(option.attributeName()) === "cli")
      .map((option) => ({ name: option.long ?? option.flags, heading: option.helpGroupHeading }));
    await (await load()).run({ args: command.args, options: options as never, workspace, report, givenFlags });
  } catch (error) {
    if (error instanceof KombustionError) report.absorb(error);
    else report.add([describeBug(error, options.verbose === true)]);
  }
  if (report.failed) maskOutput(hideMisplaced(wordsOf(command, options)));
  printDiagnostics(report.diagnostics, options.verbose === true);
  if (report.failed) process.exitCode = 1;
  if (process.exitCode === 1 && wantsJson(command)) printFailureAsJson();
  // What was given up, such as a download, must not keep the process alive.
  if (wasAskedToStop()) process.stdout.write("", () => process.stderr.write("", () => process.exit()));
}

/** `generate --format json` is not among these: there it is the template that is JSON. */
export function wantsJson(command: Command): boolean {
  const { json, format } = command.opts();
  return json === true || (format === "json" && command.options.some(({ long }) => long === "--json"));
}

export function describeBug(error: unknown, isVerbose: boolean): Diagnostic {
  return {
    ...{ severity: "error", code: "internal", message: `Kombustion failed unexpectedly: ${errorMessage(error)}` },
    hint: "This is a bug. Please report it, with the output of --verbose.",
    trace: isVerbose ? (error as Error | undefined)?.stack?.split(/\n\s+at /).slice(1) : undefined,
  };
}

function workingDirectory(): string {
  try {
    return process.cwd();
  } catch {
    throw failure("cannot-read", "The working directory no longer exists.", {
      hint: "Change to one that does. If it was made again, change to it again.",
    });
  }
}

/** A parameter that lost its `-p` would be taken for a template, and go to AWS as the name of a stack. */
function refuseStrayPair(command: Command): void {
  if (!command.options.some(({ long }) => long === "--stack-name") || command.name() === "lookup") return;
  const stray = command.args.find(isStrayPair);
  if (stray !== undefined) command.error(`${stray} is not a file, and each parameter needs a -p of its own`);
}

/** The arguments and the values of flags, less those that are meant to be `KEY=VALUE`. */
function wordsOf(command: Command, options: object): string[] {
  const values = Object.entries(options).flatMap(([name, value]) => (/^(param|tag|function)$/.test(name) ? [] : value));
  return [...command.args, ...values].filter((word) => typeof word === "string");
}

/** A flag after the command beats the same flag before it, and repeatable ones add up. */
function mergedOptions(command: Command): Record<string, unknown> {
  const merged = command.parent === null ? {} : mergedOptions(command.parent);
  for (const [name, value] of Object.entries(command.opts())) {
    const earlier = merged[name];
    merged[name] = Array.isArray(earlier) ? earlier.concat(value) : value;
  }
  return merged;
}
