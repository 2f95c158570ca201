import { withPlace } from "../../diagnostics/diagnostic.js";
import { type Mapping, Numeral, Sensitive, type Value } from "../../documents/value.js";
import { LazyMap } from "./lazy-map.js";
import type { RenderState } from "./render-state.js";
import { member, sensitiveIf, unwrapped } from "./values.js";

/** A top-level variable, or an entry of `source`, that has not been read yet. Reading one can run a deferred call. */
export class UnreadVariable {
  constructor(
    readonly name: string,
    readonly source?: LazyMap,
  ) {}
}

/** The top-level variables, or those of `source`, as one map, with a partial's named arguments laid over them. */
export class RootVariables {
  constructor(
    readonly overlay: Mapping = new Map(),
    readonly source?: LazyMap,
  ) {}

  names(state: RenderState, offset: number): string[] {
    const names = [...new Set([...(this.source ?? state.scope).names(), ...this.overlay.keys()])];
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
  if (!(operand instanceof UnreadVariable)) return operand;
  const found = (await (operand.source ?? state.scope).get(operand.name)) ?? null;
  return found instanceof LazyMap ? new RootVariables(new Map(), found) : found;
}

/** The lazy map that an operand stands for, if any. */
export const sourceOf = (whole: Operand): LazyMap | undefined =>
  whole instanceof RootVariables ? whole.source : undefined;

/** Awaited before `partOf` is asked for a key of a lazy map, or with no key before all of them are read. */
export async function prepare(state: RenderState, source: LazyMap, offset: number, key?: string): Promise<void> {
  try {
    await source.prepare(key);
  } catch (error) {
    throw withPlace(error, state.locate(offset));
  }
}

export async function readWhole(state: RenderState, given: Operand, offset: number): Promise<Value> {
  const operand = given instanceof UnreadVariable ? await read(state, given) : given;
  if (!(operand instanceof RootVariables)) return counted(state, operand, offset);
  const refusal = operand.source?.refusalOfWhole();
  if (refusal !== undefined) throw withPlace(refusal, state.locate(offset));
  if (operand.source !== undefined) await prepare(state, operand.source, offset);
  const whole: Mapping = new Map();
  for (const name of operand.names(state, offset)) {
    whole.set(name, await readWhole(state, partOf(state, operand, name) ?? null, offset));
  }
  return whole;
}

/** Like `readWhole`, but gives only the names of `RootVariables`, each with null. */
export async function readShallow(state: RenderState, given: Operand, offset: number): Promise<Value> {
  const operand = given instanceof UnreadVariable ? await read(state, given) : given;
  if (!(operand instanceof RootVariables)) return counted(state, operand, offset);
  return new Map(operand.names(state, offset).map((name) => [name, null]));
}

function counted(state: RenderState, value: Value, offset: number): Value {
  const content = unwrapped(value);
  if (content instanceof Numeral) state.scanText(offset, content.json);
  return value;
}

/** The entry of `whole` under `key`. An entry of a Sensitive is Sensitive. */
export function partOf(state: RenderState, whole: Value | RootVariables, key: string): Operand | undefined {
  if (whole instanceof RootVariables) {
    if (whole.overlay.has(key)) return whole.overlay.get(key);
    return (whole.source ?? state.scope).has(key) ? new UnreadVariable(key, whole.source) : undefined;
  }
  const content = unwrapped(whole);
  const part = member(content, key);
  return part === undefined ? undefined : sensitiveIf(whole instanceof Sensitive, part);
}
