import { type Mapping, Numeral, Sensitive, type Value } from "../../documents/value.js";
import type { Run } from "./run.js";
import { member, opened, sensitiveIf } from "./values.js";

/** A top-level variable that has not been asked for, since asking can run a deferred call. */
export class Unread {
  constructor(readonly name: string) {}
}

/** The top-level variables as one map, with a partial's named arguments laid over them. */
export class Variables {
  constructor(readonly overlay: Mapping = new Map()) {}

  names(run: Run, offset: number): string[] {
    const names = [...new Set([...run.scope.names(), ...this.overlay.keys()])];
    run.step(offset, names.length);
    return names;
  }
}

/** A value, or what stands for one until it is needed. */
export type Operand = Value | Unread | Variables;

/** What a block can see. */
export interface Frame {
  readonly context: Operand;
  readonly parent?: Frame;
  /** `@index` and its like. */
  readonly loop?: Readonly<Partial<Record<"index" | "key" | "first" | "last", Value>>>;
  /** The names after `as`, and their values. */
  readonly parameters?: readonly string[];
  readonly bound?: readonly Operand[];
}

export const ROOT_FRAME: Frame = { context: new Variables() };

/** Reads one variable, but not all of them. */
export async function read(run: Run, operand: Operand): Promise<Value | Variables> {
  return operand instanceof Unread ? ((await run.scope.get(operand.name)) ?? null) : operand;
}

export async function readWhole(run: Run, operand: Operand, offset: number): Promise<Value> {
  if (!(operand instanceof Variables)) {
    const value = operand instanceof Unread ? ((await run.scope.get(operand.name)) ?? null) : operand;
    const content = opened(value);
    if (content instanceof Numeral) run.scanText(offset, content.json);
    return value;
  }
  const whole: Mapping = new Map();
  for (const name of operand.names(run, offset)) {
    whole.set(name, await readWhole(run, partOf(run, operand, name) ?? null, offset));
  }
  return whole;
}

/** For uses that look no deeper than a map's keys. */
export function readShallow(run: Run, operand: Operand, offset: number): Value | Promise<Value> {
  if (!(operand instanceof Variables)) return readWhole(run, operand, offset);
  return new Map(operand.names(run, offset).map((name) => [name, null]));
}

/** A part of a Sensitive is Sensitive. */
export function partOf(run: Run, whole: Value | Variables, key: string): Operand | undefined {
  if (whole instanceof Variables) {
    if (whole.overlay.has(key)) return whole.overlay.get(key);
    return run.scope.has(key) ? new Unread(key) : undefined;
  }
  const content = opened(whole);
  const part = member(content, key);
  return part === undefined ? undefined : sensitiveIf(whole instanceof Sensitive, part);
}
