import type { KombustionError } from "../../diagnostics/diagnostic.js";
import { suggest } from "../../diagnostics/suggest.js";
import { describeKind, isMapping, Sensitive, type Value } from "../../documents/value.js";
import {
  type BlockFrame,
  type Operand,
  partOf,
  prepare,
  ROOT_FRAME,
  RootVariables,
  read,
  sourceOf,
  UnreadVariable,
} from "./context.js";
import type { RenderState } from "./render-state.js";
import type { PathExpression } from "./syntax.js";
import { unwrapped } from "./values.js";

const GUARD_HINT = "Define it, or test for it first with isdefined.";

/** A name or a key that was not found. Only some uses make that an error, so the message is built on demand. */
export class MissingPath {
  constructor(
    /** Whether a secret lacks a key is itself a secret. */
    readonly isSensitive: boolean,
    readonly error: () => KombustionError,
    /** Whether the path is wrong, and not just without a value, so that `default` must not cover it up. */
    readonly isMistake: () => boolean = () => false,
  ) {}
}

/** `at` is the index of the segment that `whole` lacks. */
function missingAt(
  state: RenderState,
  frame: BlockFrame,
  path: PathExpression,
  at: number,
  whole: Value | RootVariables,
): MissingPath {
  const key = path.segments[at] ?? "";
  const isMeantAsVariable = (): boolean =>
    at > 0 &&
    path.text.includes(`[${key}]`) &&
    (/^(this|item|@key|@index)$/.test(key) || blockParameter(frame, key) !== undefined);
  const outer = (): string | undefined =>
    at === 0 && path.base === "context" ? outerPath(state, frame, key) : undefined;
  const error = (): KombustionError => {
    const name = path.interpolated ? "The name that a value put here" : path.text;
    const described = path.interpolated ? undefined : sourceOf(whole)?.describeMissing(key);
    let hint = described?.hint ?? missingKeyHint(state, whole, path.interpolated ? undefined : key);
    if (path.base === "loop" && at === 0) {
      hint = "Directly inside #each there are @first, @last, and @index for a list or @key for a map.";
    } else if (!path.interpolated && isMeantAsVariable()) {
      const holder = path.text.slice(0, path.text.indexOf(`[${key}]`) - 1);
      hint = `[${key}] is the key "${key}" itself. For the value of ${key}, write (lookup ${holder} ${key}).`;
    } else if (!path.interpolated && !(whole instanceof RootVariables) && outer() !== undefined) {
      hint = `Inside a block, write ${outer()} for the ${outer()?.startsWith("@") ? "top-level variable" : "outer name"}.`;
    }
    return state.error(path.offset, "undefined-variable", described?.message ?? `${name} is not defined.`, hint);
  };
  const isMistake = (): boolean =>
    sourceOf(whole)?.allowsDefault === false ||
    isMeantAsVariable() ||
    (!mayBeOwn(path, whole) && outer() !== undefined);
  return new MissingPath(whole instanceof Sensitive, error, isMistake);
}

/** Whether a path that a block's item lacks can be meant as that item's own, though a name outside is spelt alike. */
function mayBeOwn({ text, segments }: PathExpression, item: Value | RootVariables): boolean {
  if (/^(this[./]|\.\/)/.test(text)) return true;
  if (segments[0] === "hostvars" || (segments[0] === "groups" && segments.length > 1)) return false;
  return item instanceof RootVariables || unwrapped(item) === null || isMapping(unwrapped(item));
}

/** How to write a name that the blocks around it hide. */
function outerPath(state: RenderState, frame: BlockFrame, name: string): string | undefined {
  let ups = "../";
  for (let outer = frame.parent; outer?.parent !== undefined; outer = outer.parent, ups += "../") {
    const { context } = outer;
    if (!(context instanceof UnreadVariable) && partOf(state, context, name) !== undefined) return ups + name;
  }
  return state.scope.has(name) ? `@root.${name}` : undefined;
}

/** The hint for a key that `whole` lacks. `key` is given only if the author wrote it. */
export function missingKeyHint(state: RenderState, whole: Value | RootVariables, key: string | undefined): string {
  if (whole instanceof Sensitive) return "The value is Sensitive, so its keys are not shown. Check the name.";
  if (Array.isArray(whole)) return "Give a list an index, from 0 to below its length, which is (len list).";
  if (!(whole instanceof RootVariables) && !isMapping(whole)) {
    return `Only a map or a list has parts, and this is ${describeKind(whole)}.`;
  }
  if (key === undefined) return GUARD_HINT;
  if (!(whole instanceof RootVariables)) return suggest(key, whole.keys()) ?? GUARD_HINT;
  const isOfEnvironment = (name: string): boolean => name.startsWith("ENV_");
  const alike = [...whole.names(state, 0)].filter((name) => isOfEnvironment(name) === isOfEnvironment(key));
  if (isOfEnvironment(key))
    return alike.length === 0
      ? "ENV_ names work only in !template files."
      : `Set ${key.slice("ENV_".length)} in this machine's environment.`;
  // Every task has `item`, so a suggestion that lists only `item` is no help.
  return (alike.some((name) => name !== "item") ? suggest(key, alike) : undefined) ?? GUARD_HINT;
}

function ancestor(frame: BlockFrame, ups: number): BlockFrame | undefined {
  let found: BlockFrame | undefined = frame;
  for (let left = ups; left > 0 && found !== undefined; left--) found = found.parent;
  return found;
}

function blockParameter(frame: BlockFrame, name: string): Operand | undefined {
  for (let outer: BlockFrame | undefined = frame; outer !== undefined; outer = outer.parent) {
    const bound = outer.bound?.[outer.parameters?.indexOf(name) ?? -1];
    if (bound !== undefined) return bound;
  }
  return undefined;
}

function loopVariable(frame: BlockFrame | undefined, name: string | undefined): Value | undefined {
  return name === "index" || name === "key" || name === "first" || name === "last" ? frame?.loop?.[name] : undefined;
}

export async function resolvePath(
  state: RenderState,
  frame: BlockFrame,
  path: PathExpression,
): Promise<Operand | MissingPath> {
  const { base, ups, segments } = path;
  const [first] = segments;
  state.step(path.offset, segments.length);
  state.scanText(path.offset, path.text);
  let named: Operand | undefined;
  if (base === "loop") {
    named = loopVariable(ancestor(frame, ups), first);
    if (named === undefined) return missingAt(state, frame, path, 0, null);
  } else if (base === "context" && first !== undefined) named = blockParameter(frame, first);
  // As in Jet, a path with more `../` than there are blocks starts at the current block.
  const start = base === "root" ? ROOT_FRAME : (ancestor(frame, ups) ?? frame);
  let found = named === undefined ? start.context : named;
  for (let at = named === undefined ? 0 : 1; at < segments.length; at++) {
    const whole = found instanceof UnreadVariable ? await read(state, found) : found;
    const source = sourceOf(whole);
    if (source !== undefined) await prepare(state, source, path.offset, segments[at]);
    const part = partOf(state, whole, segments[at] ?? "");
    if (part === undefined) return missingAt(state, frame, path, at, whole);
    found = part;
  }
  return found;
}
