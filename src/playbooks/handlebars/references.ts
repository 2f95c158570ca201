import type { Condition } from "./condition.js";
import type { Expression, Locate, PathExpression, Template } from "./syntax.js";

/** A variable that a template or a condition reads however it is rendered. */
export interface Reference {
  readonly path: PathExpression;
  /** `tested` is for the argument of `if` and its like, which need not be defined. */
  readonly use: "printed" | "needed" | "tested";
  readonly locate: Locate;
}

function* referencesOf(expression: Expression, use: Reference["use"], locate: Locate): Generator<Reference> {
  if (expression.kind === "literal") return;
  if (expression.kind === "path") {
    if (expression.base !== "loop" && expression.segments.length > 0) yield { path: expression, use, locate };
    return;
  }
  for (const argument of [...expression.args, ...expression.hash.values()])
    yield* referencesOf(argument, expression.name === "isdefined" ? "tested" : "needed", locate);
}

/** What is inside a block is left out, as the block may guard it. */
export function* templateReferences({ body, locate }: Template): Generator<Reference> {
  for (const statement of body) {
    if (statement.kind === "print" && statement.fallback === undefined)
      yield* referencesOf(statement.expression, "printed", locate);
    if (statement.kind !== "block") continue;
    const [first, second] = statement.branches;
    const isTest = first?.helper === "if" || first?.helper === "unless" || (second ?? statement.otherwise);
    if (first !== undefined) yield* referencesOf(first.subject, isTest ? "tested" : "needed", locate);
  }
}

export function conditionReferences({ source }: Condition): Iterable<Reference> {
  return "body" in source ? templateReferences(source) : referencesOf(source.expression, "tested", source.locate);
}
