import type { Command as Parser } from "commander";
import type { Engine } from "../engine/engine.js";
import type { CommonOptions } from "../engine/options.js";
import type { Terminal } from "./terminal.js";
import type { View, ViewOptions } from "./views/view.js";

interface Help {
  /** The command's name and arguments, as commander writes them. */
  readonly usage: string;
  readonly summary: string;
  readonly examples: readonly string[];
}

/** What a command's `run` is given. */
export interface Invocation<Options> {
  readonly engine: Engine;
  readonly args: string[];
  /** Only the flags that were typed. Their defaults are the engine's. */
  readonly options: Options & CommonOptions & ViewOptions;
  readonly directory: string;
  readonly terminal: Terminal;
}

type ViewClass<Result, Options> = new (
  terminal: Terminal,
  options: Options & ViewOptions,
  args: readonly string[],
) => View<Result, Options>;

/** Every command is defined on each run, so its file imports nothing heavy. The engine and `view` load on demand. */
export interface Command<Options = never, Result = never> extends Help {
  readonly flags?: (parser: Parser) => unknown;
  /** Turns the flags into one engine call. */
  run(invocation: Invocation<Options>): Promise<Result>;
  /** Without one, only diagnostics and status lines are shown. */
  readonly view?: () => Promise<ViewClass<Result, Options>>;
  /** For a command that writes files and never waits on a pipe, so that a signal can wait for it. */
  readonly defersSignals?: true;
  /** For a command whose child programs must go on after the first Ctrl-C. */
  readonly sparesChildren?: true;
}

export interface CommandGroup extends Help {
  readonly commands: readonly Definition[];
}

export type Definition = Command<object, unknown> | CommandGroup;

/** Checks that a command's call and its view agree, and then forgets their types. */
export const command = <Options, Result>(definition: Command<Options, Result>): Definition =>
  definition as unknown as Definition;
