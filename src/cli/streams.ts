import { fstatSync, writeFileSync } from "node:fs";
import { errorCode, fileFailure } from "../diagnostics/system-error.js";
import { printDiagnostics } from "./print.js";

let isLost = false;
let hasFailed = false;

/** Whether results no longer reach anyone. A command that only watches may then end. */
export const isOutputLost = (): boolean => isLost;

/** Output that cannot be written never stops a command, which may be half way through changing something. */
export function guardStreams(): void {
  const { stdout, stderr } = process;
  if (fstatSync(stdout.fd).isFile()) stdout._write = writeWhole;
  stdout.on("error", (error) => {
    if (isLost) return;
    isLost = true;
    if (!noteFailure(error)) return;
    const { diagnostics } = fileFailure("write", "the output", error);
    printDiagnostics(diagnostics, false);
  });
  stderr.on("error", noteFailure);
  process.once("exit", () => {
    if (hasFailed) process.exitCode = 1;
  });
}

/** A closed pipe is no failure: a reader such as `head` has all that it wants. */
function noteFailure(error: Error): boolean {
  if (errorCode(error) === "EPIPE") return false;
  hasFailed = true;
  return true;
}

/** Node takes a write to a file for done when the disk fills part of the way through it. */
function writeWhole(chunk: Buffer, _encoding: string, done: (error?: Error) => void): void {
  try {
    writeFileSync(process.stdout.fd, chunk);
  } catch (error) {
    done(error as Error);
    return;
  }
  done();
}
