import { CommanderError } from "commander";
import { describeBug } from "./invocation.js";
import { printDiagnostics } from "./print.js";
import { createProgram, UsageError } from "./program.js";
import { stopChildren, watchChildren } from "./signals.js";
import { guardStreams } from "./streams.js";

guardStreams();
watchChildren();
process.on("uncaughtException", (error) => {
  printDiagnostics([describeBug(error, process.argv.includes("--verbose"))], false);
  stopChildren();
  process.exit(1);
});

void createProgram(process.argv[2])
  .parseAsync()
  .catch(async (error: unknown) => {
    if (!(error instanceof CommanderError)) throw error;
    process.exitCode = error.exitCode;
    if (error instanceof UsageError) printDiagnostics([(await import("./usage.js")).describeUsage(error)], false);
  });
