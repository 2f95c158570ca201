import picocolors from "picocolors";
import { withoutAddressPasswords } from "../diagnostics/address-passwords.js";
import { errorCode, fileFailure } from "../diagnostics/system-error.js";
import type { OutputStream, System } from "./system.js";
import { formatDiagnostics } from "./views/diagnostics.js";
import { type Colours, printable } from "./views/text.js";

/** Stdout is for results, and stderr for all else. Secrets have been masked before anything gets here. */
export class Terminal {
  /** What the command exits with, unless it fails. */
  exitCode = 0;
  /** Whether results no longer reach anyone. A command that only watches may then end. */
  isOutputLost = false;
  /** Whether a write failed. That never stops a command, which may be half way through changing something. */
  hasOutputFailed = false;
  hasPrintedJson = false;
  /** Whether stderr is a terminal, on which progress can be redrawn. */
  readonly isInteractive: boolean;
  readonly colours: { readonly stdout: Colours; readonly stderr: Colours };
  #liveLines: readonly string[] = [];

  constructor(readonly system: System) {
    const { stdout, stderr, variables } = system;
    const isTerminal = (stream: OutputStream): boolean => stream.isTTY === true && variables.TERM !== "dumb";
    const coloursOf = (stream: OutputStream): Colours =>
      picocolors.createColors(isTerminal(stream) && !variables.NO_COLOR);
    this.isInteractive = isTerminal(stderr);
    this.colours = { stdout: coloursOf(stdout), stderr: coloursOf(stderr) };
    stdout.on("error", (error) => this.#loseOutput(error));
    stderr.on("error", (error) => {
      this.hasOutputFailed ||= !isClosedPipe(error);
    });
  }

  /** A result, exactly as it is given. Text from files or plugins must have been through `printable`. */
  write(text: string): void {
    this.system.stdout.write(text);
  }

  /** Like `write`, with a newline added. */
  print(text: string): void {
    this.write(`${text}\n`);
  }

  /** A result for people to read, which may hold any text. `paint` colours each line. */
  printText(text: string, paint = (line: string): string => line): void {
    this.print(printable(text).split("\n").map(paint).join("\n"));
  }

  printJson(result: unknown, indent = 2): void {
    this.hasPrintedJson = true;
    this.print(JSON.stringify(result, undefined, indent));
  }

  /** Text for stderr, exactly as it is given. */
  writeStderr(text: string): void {
    if (text === "") return;
    const shown = this.#liveLines;
    this.showLiveLines([]);
    this.system.stderr.write(text);
    this.showLiveLines(shown);
  }

  /** Says on stderr what the command did. It may repeat an argument, so a password in an address is masked. */
  printStatus(line: string): void {
    this.writeStderr(`${printable(withoutAddressPasswords(line))}\n`);
  }

  /** On a terminal, replaces the lines that stay at the bottom while work goes on. Elsewhere it does nothing. */
  showLiveLines(lines: readonly string[]): void {
    if (!this.isInteractive) return;
    const { stderr } = this.system;
    const erase = this.#liveLines.length > 0 ? `\x1b[${this.#liveLines.length}A\x1b[J` : "";
    // A line that wrapped or scrolled away could not be erased.
    this.#liveLines = lines.slice(0, (stderr.rows || 24) - 1).map((line) =>
      printable(withoutAddressPasswords(line))
        .replace(/\s/g, " ")
        .slice(0, (stderr.columns || 80) - 1),
    );
    stderr.write(erase + this.#liveLines.map((line) => `${line}\n`).join(""));
  }

  #loseOutput(error: Error): void {
    if (this.isOutputLost) return;
    this.isOutputLost = true;
    if (isClosedPipe(error)) return;
    this.hasOutputFailed = true;
    const { diagnostics } = fileFailure("write", "the output", error);
    this.writeStderr(formatDiagnostics(diagnostics, false, this.colours.stderr));
  }
}

/** A closed pipe is no failure: a reader such as `head` has all that it wants. */
const isClosedPipe = (error: Error): boolean => errorCode(error) === "EPIPE";
