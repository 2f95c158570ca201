import { revealed } from "../documents/secrets.js";
import { child, Sensitive, type Value } from "../documents/value.js";
import { valueStats } from "../documents/value-stats.js";
import { AskFailure } from "../host/runtime/asks.js";
import { adoptDeferreds } from "./deferred/adopt.js";
import type { Block, Frame } from "./frame.js";
import { requireSecrets } from "./grants.js";
import type { Commands } from "./machine.js";

/** Answers one kind of ask. The asking plugin is the `caller` of `frame`. */
type AskHandler = (request: Value, frame: Frame, block: Block | undefined) => Promise<Value>;

function invalid(request: Value, wanted: string): AskFailure {
  return new AskFailure("ask-invalid", `ask.${child(request, "ask")} takes ${wanted}.`);
}

function text(request: Value, field: string): string {
  const value = revealed(child(request, field) ?? null);
  if (typeof value !== "string") throw invalid(request, `its ${field} as text`);
  return value;
}

/**
 * The arguments of an ask. A Deferred among them is checked as the plugin's own, or it would run with the user's
 * rights.
 */
async function argumentsOf(request: Value, frame: Frame): Promise<Value[]> {
  const args = child(request, "args");
  if (!Array.isArray(args)) throw invalid(request, "a list of arguments");
  if (!valueStats(args).deferred) return args;
  requireSecrets(frame, "Passing on a Deferred");
  return (await adoptDeferreds(args, frame)) as Value[];
}

async function runBlock(request: Value, frame: Frame, block: Block | undefined): Promise<Value> {
  if (block === undefined) throw new AskFailure("no-block", "ask.block cannot be answered: no block was given.");
  const args = await argumentsOf(request, frame);
  // Once a plugin has seen a secret, any argument that it passes may be that secret.
  const result = await block.run(frame.isSecret ? args.map((one) => new Sensitive<Value>(one)) : args, frame);
  if (valueStats(result).sensitive && !frame.caller?.wasGivenSecret)
    requireSecrets(frame, "Getting a Sensitive value from a block");
  return frame.isSecret ? revealed(result) : result;
}

async function interpolate(request: Value, frame: Frame): Promise<Value> {
  const result = await frame.runtime.hiera.interpolate(child(request, "value") ?? null, frame);
  if (valueStats(result).sensitive) requireSecrets(frame, "Getting a Sensitive value from a lookup");
  return result;
}

function command(request: Value): string[] {
  const words = revealed(child(request, "command") ?? null);
  const isCommand = Array.isArray(words) && words.length > 0 && words.every((word) => typeof word === "string");
  if (!isCommand) throw invalid(request, 'a list of text, such as ["id", "-u"]');
  return words;
}

function mode(request: Value): number | undefined {
  const given = child(request, "mode") ?? undefined;
  if (given === undefined || (typeof given === "number" && given === (given & 0o7777))) return given;
  throw invalid(request, "its mode as a number, such as 0o644");
}

export const ASKS = new Map<string, AskHandler>([
  ["block", runBlock],
  ["interpolate", interpolate],
  [
    "call",
    async (request, frame) =>
      frame.runtime.call({ name: text(request, "name"), args: await argumentsOf(request, frame) }, frame),
  ],
  ["lookup", (request, frame) => frame.runtime.call({ name: "lookup", args: [text(request, "key")] }, frame)],
]);

export const COMMAND_ASKS = new Map<string, (request: Value, commands: Commands) => Promise<unknown>>([
  ["stat", (request, commands) => commands.stat(text(request, "path"))],
  ["read", (request, commands) => commands.read(text(request, "path"))],
  ["write", (request, commands) => commands.write(text(request, "path"), text(request, "content"), mode(request))],
  [
    "run",
    (request, commands) =>
      commands.run(command(request), (child(request, "input") ?? null) === null ? undefined : text(request, "input")),
  ],
]);
