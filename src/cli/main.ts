import { errorCode } from "../diagnostics/system-error.js";
import { createProgram } from "./program.js";

for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error) => {
    // A reader such as `head` has all that it wants.
    if (errorCode(error) === "EPIPE") return;
    if (stream === process.stdout) process.stderr.write(`error: Cannot write the output: ${error.message}.\n`);
    process.exit(1);
  });
}

void createProgram(process.argv[2]).parseAsync();
