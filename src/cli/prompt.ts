import { createInterface, type Interface, type ReadLineOptions } from "node:readline";
import { Writable } from "node:stream";
import { failure } from "../diagnostics/diagnostic.js";
import { onStopRequest } from "./signals.js";

export const canPrompt = (): boolean => process.stdin.isTTY === true && process.stderr.isTTY === true;

/** A signal closes it, which also puts the terminal back as it was. */
function openInput(options: ReadLineOptions): Interface {
  const input = createInterface(options);
  const close = (): void => input.close();
  process.once("exit", close);
  const release = onStopRequest(close);
  return input.once("close", () => {
    release();
    process.off("exit", close);
  });
}

/** One line of input, trimmed. Ctrl-C and Ctrl-D cancel the command. */
export function prompt(question: string, signal?: AbortSignal): Promise<string> {
  const terminal = openInput({ input: process.stdin, output: process.stderr, signal });
  return new Promise((resolve, reject) => {
    terminal.on("close", () => reject(failure("cancelled", "Cancelled.")));
    terminal.question(`${question} `, (answer) => {
      resolve(answer.trim());
      terminal.close();
    });
  });
}

/** One line as it was typed, which is not echoed. */
export function promptHidden(question: string): Promise<string> {
  const output = new Writable({ write: (_chunk, _encoding, done) => done() });
  const terminal = openInput({ input: process.stdin, output, terminal: true, historySize: 0 });
  process.stderr.write(`${question} `);
  return new Promise<string>((resolve, reject) => {
    terminal.on("close", () => reject(failure("cancelled", "Cancelled.")));
    terminal.once("line", (answer) => {
      resolve(answer);
      terminal.close();
    });
  }).finally(() => process.stderr.write("\n"));
}

/** The first lines of an input that is no terminal. */
export async function readInputLines(most: number): Promise<string[]> {
  const lines: string[] = [];
  for await (const line of openInput({ input: process.stdin })) if (lines.push(line) === most) break;
  process.stdin.destroy();
  return lines;
}
