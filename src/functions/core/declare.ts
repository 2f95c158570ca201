import type { Grant } from "../../host/runtime/asks.js";
import type { Parameter, PluginFunction } from "../../plugin-api/functions.js";
import type { CallSite } from "../call-site.js";

/**
 * A core function is declared as a plugin's is, and calls its block with `ask.block`. It runs outside the sandbox, on
 * `Value`s, so that maps keep their order and numbers their spelling. A repeated parameter is spread.
 */
export interface CoreFunction extends PluginFunction<CallSite> {
  readonly description: string;
  /**
   * How far it looks into its arguments, which decides what it does with secrets and intrinsics.
   * - `everything`, the default: any Sensitive is unwrapped and makes the result Sensitive.
   * - `outline`: it moves or compares the items of lists and maps, so only an argument that is itself Sensitive does.
   * - `nothing`: it gets every value as it is.
   */
  readonly reads?: "everything" | "outline" | "nothing";
  /** Whether it only passes on what its block gives, which may then be Sensitive, Deferred or an intrinsic. */
  readonly keepsBlockResults?: boolean;
  /** What a plugin needs to call it. */
  readonly grant?: Grant;
  /** `deferred` runs only when applying; `now` cannot be deferred. */
  readonly when?: "deferred" | "now";
}

export type CoreFunctions = Record<string, CoreFunction>;

export const required = (name: string, type: string): Parameter => ({ name, type });
export const optional = (name: string, type: string): Parameter => ({ name, type, kind: "optional" });
export const repeated = (name: string, type: string): Parameter => ({ name, type, kind: "repeated" });
export const requiredRepeated = (name: string, type: string): Parameter => ({ name, type, kind: "required_repeated" });

/** Thrown by a core function that cannot work with its arguments. */
export class Refusal extends Error {
  /**
   * `message` continues "name: " and, like `hint`, never quotes an argument. `detail` may: it is added in brackets,
   * unless an argument is Sensitive.
   */
  constructor(
    message: string,
    readonly more: { readonly detail?: string; readonly hint?: string; readonly code?: string } = {},
  ) {
    super(message);
  }
}
