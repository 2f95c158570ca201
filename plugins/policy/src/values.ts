import { isIntrinsic, ref } from "kombustion/plugin-api";

export type Fields = Record<string, unknown>;

export const NO_VALUE = ref("AWS::NoValue");

/** Splitting on more would cost more than it is worth: the rest are judged as if they were unrelated. */
const MOST_SHARED_CONDITIONS = 5;

const isObject = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Whether it is a map whose keys are all written out. A macro may add any. */
export function isFields(value: unknown): value is Fields {
  return isObject(value) && !isIntrinsic(value) && !Object.keys(value).some((key) => key.startsWith("Fn::"));
}

/** The argument of `value`, if it is the intrinsic `name`. */
export function argumentOf(value: unknown, name: string): unknown {
  return isIntrinsic(value) ? (value as Fields)[name] : undefined;
}

function choiceOf(value: unknown): unknown[] | undefined {
  const choice = argumentOf(value, "Fn::If");
  return Array.isArray(choice) && choice.length === 3 ? choice : undefined;
}

/** Each value that it may have through `Fn::If`. `AWS::NoValue` is `undefined`. */
export function branches(value: unknown): unknown[] {
  const choice = choiceOf(value);
  if (choice !== undefined) return choice.slice(1).flatMap(branches);
  return [value === null || argumentOf(value, "Ref") === NO_VALUE.Ref ? undefined : value];
}

/** Everything that may be in a list, with its position from 1. A single value counts as a list of one. */
export function numbered(list: unknown): [item: unknown, position: number][] {
  return branches(list)
    .flatMap((branch) => (Array.isArray(branch) ? branch : [branch]).map((item, at) => ({ item, at })))
    .flatMap(({ item, at }) => branches(item).map((branch): [unknown, number] => [branch, at + 1]))
    .filter(([item]) => item !== undefined);
}

export const items = (list: unknown): unknown[] => numbered(list).map(([item]) => item);

/**
 * Copies of `value`, one for each outcome of the conditions that it uses twice or more. Without this, the true branch of
 * one `Fn::If` would be judged together with the false branch of another on the same condition.
 */
export function outcomes(value: unknown): unknown[] {
  const used = conditionsIn(value);
  const shared = new Set(used.filter((name, at) => used.indexOf(name) !== at));
  return [...shared]
    .slice(0, MOST_SHARED_CONDITIONS)
    .reduce<unknown[]>(
      (copies, name) => copies.flatMap((copy) => [assume(copy, name, true), assume(copy, name, false)]),
      [value],
    );
}

function conditionsIn(value: unknown): unknown[] {
  if (typeof value !== "object" || value === null) return [];
  return [...(choiceOf(value)?.slice(0, 1) ?? []), ...Object.values(value).flatMap(conditionsIn)];
}

function assume(value: unknown, condition: unknown, holds: boolean): unknown {
  const choice = choiceOf(value);
  if (choice !== undefined && choice[0] === condition) return assume(choice[holds ? 1 : 2], condition, holds);
  if (Array.isArray(value)) return value.map((item) => assume(item, condition, holds));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, assume(item, condition, holds)]));
}
