import { createInterface, type Interface, type ReadLineOptions } from "node:readline";
import { Writable } from "node:stream";
import { failure } from "../diagnostics/diagnostic.js";
import type { System } from "./system.js";

export const canPrompt = ({ stdin, stderr }: System): boolean => stdin.isTTY === true && stderr.isTTY === true;

/** A signal closes the input, which also puts the terminal back as it was. */
function openInput({ stdin, signals }: System, options: Partial<ReadLineOptions> = {}): Interface {
  const input = createInterface({ ...options, input: stdin });
  const close = (): void => input.close();
  process.once("exit", close);
  const release = signals.onStopRequest(close);
  return input.once("close", () => {
    release();
    process.off("exit", close);
  });
}

/** One line of input, trimmed. Ctrl-C and Ctrl-D cancel the command. */
export function prompt(system: System, question: string): Promise<string> {
  const input = openInput(system, { output: system.stderr });
  return new Promise((resolve, reject) => {
    input.on("close", () => reject(failure("cancelled", "Cancelled.")));
    input.question(`${question} `, (answer) => {
      resolve(answer.trim());
      input.close();
    });
  });
}

/** One line as it was typed, which is not echoed. */
export function promptHidden(system: System, question: string): Promise<string> {
  const output = new Writable({ write: (_chunk, _encoding, done) => done() });
  const input = openInput(system, { output, terminal: true, historySize: 0 });
  system.stderr.write(`${question} `);
  return new Promise<string>((resolve, reject) => {
    input.on("close", () => reject(failure("cancelled", "Cancelled.")));
    input.once("line", (answer) => {
      resolve(answer);
      input.close();
    });
  }).finally(() => system.stderr.write("\n"));
}

/** The first lines of an input that is no terminal. */
export async function readInputLines(system: System, most: number): Promise<string[]> {
  const lines: string[] = [];
  for await (const line of openInput(system)) if (lines.push(line) === most) break;
  system.stdin.destroy();
  return lines;
}

/** Takes the next of the passwords that were piped in. */
export function passwordFromPipe(lines: string[], purpose: string): string {
  const password = lines.shift();
  if (password !== undefined) return password;
  throw failure("no-password", `Standard input ended before the ${purpose} password.`, {
    hint: "Send one line for each password, the SSH one first.",
  });
}
