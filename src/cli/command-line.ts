import { CommanderError } from "commander";
import { printFailureAsJson, wantsJson } from "./invocation.js";
import { createProgram, UsageError } from "./program.js";
import type { Terminal } from "./terminal.js";
import { formatDiagnostics } from "./views/diagnostics.js";

export { Terminal } from "./terminal.js";

/** Runs one command line and gives its exit code. All that it has of the process is in `terminal`. */
export async function runCommandLine(args: readonly string[], terminal: Terminal): Promise<number> {
  try {
    await createProgram(terminal, args[0]).parseAsync(args, { from: "user" });
    return terminal.exitCode;
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (!(error instanceof UsageError)) return error.exitCode;
    const fault = (await import("./usage.js")).describeUsage(error, args, terminal.system);
    terminal.writeStderr(formatDiagnostics([fault], false, terminal.colours.stderr));
    // `args` is searched too, because parsing may have failed before it reached --json.
    if (wantsJson(error.command) || args.includes("--json")) printFailureAsJson(terminal, [fault]);
    return error.exitCode;
  }
}
