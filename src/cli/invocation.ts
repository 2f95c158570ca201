import type { Command } from "commander";
import { KombustionError } from "../diagnostics/diagnostic.js";
import { Report } from "../diagnostics/report.js";
import { errorMessage } from "../diagnostics/system-error.js";
import type { Workspace } from "../host/project.js";
import { printDiagnostics } from "./print.js";
import { downloadProgress } from "./progress.js";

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
  const report = new Report();
  try {
    const workspace: Workspace = {
      directory: process.cwd(),
      variables: process.env,
      manifestFile: options.manifestFile,
      offline: options.offline,
      onDownload: downloadProgress(),
    };
    const givenFlags = command.options
      .filter((option) => command.getOptionValueSource(option.attributeName()) === "cli")
      .map((option) => ({ name: option.long ?? option.flags, heading: option.helpGroupHeading }));
    await (await load()).run({ args: command.args, options: options as never, workspace, report, givenFlags });
  } catch (error) {
    if (error instanceof KombustionError) report.absorb(error);
    else {
      report.error("internal", `Kombustion failed unexpectedly: ${errorMessage(error)}`, {
        hint: "This is a bug. Please report it, with the output of --verbose.",
        trace: options.verbose ? (error as Error).stack?.split(/\n\s+at /).slice(1) : undefined,
      });
    }
  }
  printDiagnostics(report.diagnostics, options.verbose === true);
  if (report.failed) process.exitCode = 1;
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
