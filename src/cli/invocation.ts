import type { Command as Parser } from "commander";
import { type Diagnostic, failure, KombustionError } from "../diagnostics/diagnostic.js";
import { errorMessage } from "../diagnostics/system-error.js";
import type { Client } from "../engine/client.js";
import { Engine } from "../engine/engine.js";
import { OperationError } from "../engine/failure.js";
import { Mask } from "../engine/mask.js";
import { hideMisplaced, isStrayPair } from "../engine/misplaced-secrets.js";
import type { Command } from "./command.js";
import type { System } from "./system.js";
import type { Terminal } from "./terminal.js";
import { View, type ViewOptions } from "./views/view.js";

/** Runs a command whose flags have been read: one engine call, with its events and its result given to the view. */
export async function invoke(command: Command<object, unknown>, parser: Parser, terminal: Terminal): Promise<void> {
  const { args } = parser;
  const { system } = terminal;
  const options: ViewOptions = typedOptions(parser);
  refuseStrayPair(parser, system);
  if (command.defersSignals) system.signals.catch();
  const view = new ((await command.view?.()) ?? View)(terminal, options, args);
  // The diagnostics that are left when the operation ends are shown below its result.
  const last: Diagnostic[] = [];
  const io: Client["io"] = {
    notify(event) {
      if (event.type === "download") system.signals.catch();
      if (event.type === "diagnostics" && event.final) for (const one of event.diagnostics) last.push(one);
      else view.notify(event);
    },
    request: (question) => view.request(question),
  };
  try {
    const directory = workingDirectory(system);
    const { variables, clock } = system;
    const engine = new Engine({ directory, variables, clock, io, stops: stopRequests(command, system) });
    const result = await command.run({ engine, args, options, directory, terminal }).finally(() => view.close());
    view.show(result, undefined);
    view.showDiagnostics(last);
  } catch (error) {
    const mask = new Mask();
    mask.addCredentials(hideMisplaced(wordsOf(args, options), system));
    if (error instanceof OperationError) {
      if (error.result !== undefined) view.show(error.result, withoutNotes(error.diagnostics));
    } else if (error instanceof KombustionError) last.push(...error.diagnostics);
    else last.push(describeBug(error, options.verbose === true));
    view.showDiagnostics(mask.copy(last));
    terminal.exitCode = 1;
    const all = error instanceof OperationError ? error.diagnostics : last;
    if (wantsJson(parser)) printFailureAsJson(terminal, mask.copy(all));
  }
}

function stopRequests({ sparesChildren }: Command<object, unknown>, { signals }: System): Client["stops"] {
  return {
    beforeWriting: () => signals.catch(),
    subscribe: (stop) =>
      signals.onStopRequest(() => {
        stop();
        if (!sparesChildren) signals.stopChildren();
      }),
  };
}

const withoutNotes = (diagnostics: readonly Diagnostic[]): Diagnostic[] =>
  diagnostics.filter(({ severity }) => severity !== "note");

/**
 * Prints a failure as JSON, unless the command has already printed JSON. It is one line, to suit JSON Lines output too.
 */
export function printFailureAsJson(terminal: Terminal, diagnostics: readonly Diagnostic[]): void {
  if (!terminal.hasPrintedJson) terminal.printJson({ diagnostics: withoutNotes(diagnostics) }, 0);
}

/** `generate --format json` does not count, since there it is the template that is JSON. */
export function wantsJson(parser: Parser): boolean {
  const { json, format } = parser.opts();
  return json === true || (format === "json" && parser.options.some(({ long }) => long === "--json"));
}

export function describeBug(error: unknown, isVerbose: boolean): Diagnostic {
  return new Mask().copy({
    severity: "error",
    code: "internal",
    message: `Kombustion failed unexpectedly: ${errorMessage(error)}`,
    hint: "This is a bug. Please report it, with the output of --verbose.",
    trace: isVerbose ? (error as Error | undefined)?.stack?.split(/\n\s+at /).slice(1) : undefined,
  });
}

function workingDirectory(system: System): string {
  try {
    return system.directory();
  } catch {
    throw failure("cannot-read", "The working directory no longer exists.", {
      hint: "Change to one that does. If it was made again, change to it again.",
    });
  }
}

/**
 * Refuses a `KEY=VALUE` argument without its `-p`. It would be taken for a template, and sent to AWS as a stack name.
 */
function refuseStrayPair(parser: Parser, system: System): void {
  if (!parser.options.some(({ long }) => long === "--stack-name") || parser.name() === "lookup") return;
  const stray = parser.args.find((word) => isStrayPair(word, system));
  if (stray !== undefined) parser.error(`${stray} is not a file, and each parameter needs a -p of its own`);
}

/** The arguments and the values of flags, less those that are meant to be `KEY=VALUE`. */
function wordsOf(args: readonly string[], options: object): string[] {
  const values = Object.entries(options).flatMap(([name, value]) => (/^(param|tag|function)$/.test(name) ? [] : value));
  return [...args, ...values].filter((word) => typeof word === "string");
}

/** The flags that were typed. One after the command beats the same one before it, and repeatable ones add up. */
function typedOptions(parser: Parser): Record<string, unknown> {
  const merged = parser.parent === null ? {} : typedOptions(parser.parent);
  for (const [name, value] of Object.entries(parser.opts())) {
    if (parser.getOptionValueSource(name) !== "cli") continue;
    const earlier = merged[name];
    merged[name] = Array.isArray(earlier) ? earlier.concat(value) : value;
  }
  return merged;
}
