import type { Place } from "../../diagnostics/diagnostic.js";
import { describeKind, isContainer, Sensitive, type Value } from "../../documents/value.js";
import {
  type BlockFrame,
  type Operand,
  partOf,
  prepare,
  RootVariables,
  read,
  readShallow,
  sourceOf,
} from "./context.js";
import { probe, test, tryEvaluate } from "./evaluate.js";
import { MissingPath } from "./paths.js";
import type { RenderState } from "./render-state.js";
import { type Branch, type Expression, statementsIn } from "./syntax.js";
import { isTruthy, spelledBoolean } from "./truth.js";
import { sensitiveIf, unwrapped } from "./values.js";

/** A frame for each time that the branch's body is rendered. Undefined if the branch is not taken. */
export async function blockFrames(
  state: RenderState,
  frame: BlockFrame,
  branch: Branch,
  hasElse: boolean,
): Promise<Iterable<BlockFrame> | undefined> {
  const { helper, subject, parameters, offset } = branch;
  if (helper === "if" || helper === "unless") {
    const includeZero = branch.includeZero !== undefined && (await test(state, frame, branch.includeZero));
    const holds = await test(state, frame, subject, includeZero, () => helper === "if" && printsSubject(branch));
    return holds === (helper === "if") ? [frame] : undefined;
  }
  const found = await (hasElse ? probe : tryEvaluate)(state, frame, subject);
  if (found instanceof MissingPath) {
    if (!hasElse) throw found.error();
    state.isSensitive ||= found.isSensitive;
    return undefined;
  }
  const whole = await read(state, found);
  state.isSensitive ||= whole instanceof Sensitive;
  const source = helper === "each" ? sourceOf(whole) : undefined;
  if (source !== undefined) await prepare(state, source, offset);
  const content = unwrapped(await readShallow(state, whole, offset));
  const place = (): Place => state.locate(subject.offset);
  if (helper === "with") {
    // If the block prints the value, text such as `no` is just a value, and is not refused as an ambiguous test.
    const isPrinted =
      spelledBoolean(content) === false && [...statementsIn(branch.body)].some(({ kind }) => kind === "print");
    const isGiven = isPrinted || isTruthy(content, place);
    return isGiven ? [{ context: whole, parent: frame, parameters, bound: [whole] }] : undefined;
  }
  if (isContainer(content))
    return isTruthy(content, place) ? iterations(state, frame, branch, whole, content) : undefined;
  if (hasElse || content === null) return undefined;
  const message = `each needs a list or a map, but was given ${describeKind(content)}.`;
  throw state.error(
    subject.offset,
    "helper-argument",
    message,
    "Make the value a list, or give the block an {{else}}.",
  );
}

const printers = new WeakMap<Branch, boolean>();

/** Whether the block prints what it tests, as in `{{#if root}}PermitRootLogin {{ root }}{{/if}}`. */
function printsSubject(branch: Branch): boolean {
  const { subject, body } = branch;
  const mentions = (one: Expression): boolean =>
    one.kind === "call"
      ? one.args.some(mentions)
      : one.kind === "path" && subject.kind === "path" && one.text === subject.text;
  if (!printers.has(branch))
    printers.set(
      branch,
      [...statementsIn(body)].some((one) => one.kind === "print" && mentions(one.expression)),
    );
  return printers.get(branch) as boolean;
}

function* iterations(
  state: RenderState,
  parent: BlockFrame,
  { parameters }: Branch,
  whole: Value | RootVariables,
  content: Value[] | Map<string, Value>,
): Generator<BlockFrame> {
  const isSensitive = whole instanceof Sensitive;
  const count = Array.isArray(content) ? content.length : content.size;
  let iteration = 0;
  for (const [place, item] of content.entries()) {
    const context: Operand =
      whole instanceof RootVariables ? (partOf(state, whole, String(place)) ?? null) : sensitiveIf(isSensitive, item);
    const key = sensitiveIf(isSensitive, place);
    const first = iteration === 0;
    const last = ++iteration === count;
    const loop = typeof place === "number" ? { first, last, index: key } : { first, last, key };
    yield { context, parent, loop, parameters, bound: [context, key] };
  }
}
