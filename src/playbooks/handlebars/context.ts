import { type Mapping, Numeral, Sensitive, type Value } from "../../documents/value.js";
import type { RenderState } from "./render-state.js";
import { member, sensitiveIf, unwrapped } from "./values.js";

/** A top-level variable that has not been read yet. Reading one can run a deferred call. */
export class UnreadVariable {
  constructor(readonly name: string) {}
}

/** The top-level variables as one map, with a partial's named arguments laid over them. */
export class RootVariables {
  constructor(readonly overlay: Mapping = new Map()) {}

  names(state: RenderState, offset: number): string[] {
    const names = [...new Set([...state.scope.names(), ...this.overlay.keys()])];
    state.step(offset, names.length);
    return names;
  }
}

/** A value, or a placeholder that is read only when its value is needed. */
export type Operand = Value | UnreadVariable | RootVariables;

/** What a block can see. */
export interface BlockFrame {
  readonly context: Operand;
  readonly parent?: BlockFrame;
  /** `@index`, `@key`, `@first` and `@last`. */
  readonly loop?: Readonly<Partial<Record<"index" | "key" | "first" | "last", Value>>>;
  /** The names after `as`, and their values. */
  readonly parameters?: readonly string[];
  readonly bound?: readonly Operand[];
}

export const ROOT_FRAME: BlockFrame = { context: new RootVariables() };

/** Reads a single variable. `RootVariables` is returned unread. */
export async function read(state: RenderState, operand: Operand): Promise<Value | RootVariables> {
  return operand instanceof UnreadVariable ? ((await state.scope.get(operand.name)) ?? null) : operand;
}

export async function readWhole(state: RenderState, operand: Operand, offset: number): Promise<Value> {
  if (!(operand instanceof RootVariables)) {
    const value = operand instanceof UnreadVariable ? ((await state.scope.get(operand.name)) ?? null) : operand;
    const content = unwrapped(value);
    if (content instanceof Numeral) state.scanText(offset, content.json);
    return value;
  }
  const whole: Mapping = new Map();
  for (const name of operand.names(state, offset)) {
    whole.set(name, await readWhole(state, partOf(state, operand, name) ?? null, offset));
  }
  return whole;
}

/** Like `readWhole`, but gives only the names of `RootVariables`, each with null. */
export function readShallow(state: RenderState, operand: Operand, offset: number): Value | Promise<Value> {
  if (!(operand instanceof RootVariables)) return readWhole(state, operand, offset);
  return new Map(operand.names(state, offset).map((name) => [name, null]));
}

/** The entry of `whole` under `key`. An entry of a Sensitive is Sensitive. */
export function partOf(state: RenderState, whole: Value | RootVariables, key: string): Operand | undefined {
  if (whole instanceof RootVariables) {
    if (whole.overlay.has(key)) return whole.overlay.get(key);
    return state.scope.has(key) ? new UnreadVariable(key) : undefined;
  }
  const content = unwrapped(whole);
  const part = member(content, key);
  return part === undefined ? undefined : sensitiveIf(whole instanceof Sensitive, part);
}
