import type { Condition } from "./condition.js";
import type { Body, Branch, Expression, Locate, PathExpression, Template } from "./syntax.js";

/** A segment of a reference that stands for each item of the list before it. */
export const EACH_ITEM = Symbol("each item");

export type ReferenceSegment = string | typeof EACH_ITEM;

/** A variable, or a part of one, that a template or a condition reads however it is rendered. */
export interface VariableReference {
  readonly path: PathExpression;
  /** The path's segments, starting with the top-level variable. */
  readonly segments: readonly ReferenceSegment[];
  /** `tested` is for an argument that need not be defined, such as that of `if`. */
  readonly use: "printed" | "needed" | "tested";
  readonly locate: Locate;
}

function* referencesOf(
  expression: Expression,
  use: VariableReference["use"],
  locate: Locate,
): Generator<VariableReference> {
  if (expression.kind === "literal") return;
  if (expression.kind === "path") {
    const { base, segments } = expression;
    if (base !== "loop" && segments.length > 0) yield { path: expression, segments, use, locate };
    return;
  }
  if (expression.name === "default") {
    const [wanted, fallback] = expression.args as [Expression, Expression];
    yield* optionalReferences(wanted, locate);
    // The fallback is evaluated only if it is needed.
    for (const reference of referencesOf(fallback, "tested", locate)) yield { ...reference, use: "tested" };
    return;
  }
  for (const argument of [...expression.args, ...expression.hash.values()])
    yield* referencesOf(argument, expression.name === "isdefined" ? "tested" : "needed", locate);
}

/** Under `default`, the map of a `lookup` need not be defined either. */
function* optionalReferences(expression: Expression, locate: Locate): Generator<VariableReference> {
  const isLookup = expression.kind === "call" && expression.name === "lookup" && expression.args.length > 1;
  const [whole, ...keys] = isLookup ? expression.args : [];
  yield* whole === undefined ? referencesOf(expression, "tested", locate) : optionalReferences(whole, locate);
  for (const key of keys) yield* referencesOf(key, "needed", locate);
}

function* bodyReferences(body: Body, locate: Locate): Generator<VariableReference> {
  for (const statement of body) {
    if (statement.kind === "print" && statement.fallback === undefined)
      yield* referencesOf(statement.expression, "printed", locate);
    const [first, second] = statement.kind === "block" ? statement.branches : [];
    if (statement.kind !== "block" || first === undefined) continue;
    const isTest = first.helper === "if" || first.helper === "unless" || (second ?? statement.otherwise);
    yield* referencesOf(first.subject, isTest ? "tested" : "needed", locate);
    if (first.helper === "each") yield* itemReferences(first, locate);
  }
}

/** What a loop's body reads of each item. */
function* itemReferences({ subject, parameters, body }: Branch, locate: Locate): Generator<VariableReference> {
  if (subject.kind !== "path" || subject.base !== "context" || subject.segments.length === 0) return;
  for (const reference of bodyReferences(body, locate)) {
    const { path, segments } = reference;
    if (path.base !== "context" || path.ups > 0 || segments.includes(EACH_ITEM) || segments[0] === parameters[1])
      continue;
    const inItem = segments[0] === parameters[0] ? segments.slice(1) : segments;
    yield { ...reference, segments: [...subject.segments, EACH_ITEM, ...inItem] };
  }
}

/** Leaves out references inside any block other than `each`, because the block may guard them. */
export const templateReferences = ({ body, locate }: Template): Iterable<VariableReference> =>
  bodyReferences(body, locate);

export function conditionReferences({ source }: Condition): Iterable<VariableReference> {
  return "body" in source ? templateReferences(source) : referencesOf(source.expression, "tested", source.locate);
}
