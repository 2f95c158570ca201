import { KombustionError } from "../../diagnostics/diagnostic.js";
import { ROOT_FRAME } from "./context.js";
import { NAME_CHARACTER } from "./cursor.js";
import { test } from "./evaluate.js";
import { authored, type Piece } from "./output.js";
import { type Predicate, parsePredicate, parseRenderedPredicate } from "./parse-predicate.js";
import { parseTemplate } from "./parse-template.js";
import { renderPieces } from "./render.js";
import { RenderState } from "./render-state.js";
import type { TemplateScope } from "./scope.js";
import type { Expression, FunctionUse, Locate, Template } from "./syntax.js";
import { spelledBoolean } from "./truth.js";

const WORDS = new RegExp(`${NAME_CHARACTER}+`, "g");

export interface Condition {
  /** Each call that is not to one of Jet's helpers, as far as is known before rendering. */
  readonly functions: FunctionUse[];
  /** Whether the condition names this top-level variable. If only rendering could tell, any word of the text counts. */
  mentions(name: string): boolean;
  /** A template if the text has `{{ }}` in it. */
  readonly source: Predicate | Template;
}

export function parseCondition(text: string, locate: Locate): Condition {
  const source = text.includes("{{") ? parseTemplate(text, locate) : parsePredicate(text, locate);
  const predicate = "body" in source ? outline(source) : source;
  const printed = "body" in source ? source.body.flatMap((part) => (part.kind === "print" ? part.expression : [])) : [];
  const names = new Set(
    predicate === undefined ? text.match(WORDS) : [predicate.expression, ...printed].flatMap(variablesIn),
  );
  const functions = [...new Set([...source.functions, ...(predicate?.functions ?? [])])];
  return { functions: functions.sort((a, b) => a.offset - b.offset), mentions: (name) => names.has(name), source };
}

/** Parses the expression with a hole for each printed value. Undefined if its syntax depends on the values. */
function outline({ body, locate }: Template): Predicate | undefined {
  const pieces: Piece[] = [];
  for (const statement of body) {
    const { kind, offset } = statement;
    if (kind === "text") pieces.push(authored(statement));
    else if (kind === "print") pieces.push({ text: "", offset, origin: "value" });
    else return undefined;
  }
  try {
    return parseRenderedPredicate(pieces, locate, true);
  } catch (error) {
    if (error instanceof KombustionError) return undefined;
    throw error;
  }
}

function variablesIn(expression: Expression): string[] {
  if (expression.kind === "literal") return [];
  if (expression.kind === "path") return expression.base === "loop" ? [] : expression.segments.slice(0, 1);
  const [whole, key] = expression.args;
  const looksUpVariable = expression.name === "lookup" && whole?.kind === "path" && whole.segments.length === 0;
  const lookedUp = looksUpVariable && key?.kind === "literal" && typeof key.value === "string" ? [key.value] : [];
  return [...lookedUp, ...[...expression.args, ...expression.hash.values()].flatMap(variablesIn)];
}

export async function holds({ source }: Condition, scope: TemplateScope): Promise<boolean> {
  const { expression, includeZero, locate } = "body" in source ? await renderPredicate(source, scope) : source;
  const state = new RenderState(scope, locate);
  if (expression.kind === "path" && spelledBoolean(expression.text) === true && !scope.has(expression.text)) {
    const message = `The condition is the word ${expression.text}, which names no variable, so it would never hold.`;
    throw state.error(
      expression.offset,
      "ambiguous-condition",
      message,
      "Write true, in lower case and with no quotes.",
    );
  }
  return test(state, ROOT_FRAME, expression, includeZero !== undefined && (await test(state, ROOT_FRAME, includeZero)));
}

/** Renders the condition and parses the result. Values become syntax only if the author wrote all of them. */
async function renderPredicate(template: Template, scope: TemplateScope): Promise<Predicate> {
  let isAuthored = true;
  const watched: TemplateScope = {
    get: async (name) => {
      const value = await scope.get(name);
      isAuthored &&= scope.isAuthored(name);
      return value;
    },
    // A host can choose a variable's name too, and a loop over @root prints it.
    names: () => {
      const names = [...scope.names()];
      isAuthored &&= names.every((name) => scope.isAuthored(name));
      return names;
    },
    call: (name, args, place) => {
      isAuthored = false;
      return scope.call(name, args, place);
    },
    has: (name) => scope.has(name),
    isOptional: (name) => scope.isOptional?.(name) === true,
    isAuthored: (name) => scope.isAuthored(name),
    provenanceOf: (name) => scope.provenanceOf(name),
    onReveal: (secret) => scope.onReveal(secret),
  };
  const state = new RenderState(watched, template.locate);
  const pieces: Piece[] = [];
  await renderPieces(state, template, (piece) => pieces.push(piece));
  return parseRenderedPredicate(pieces, template.locate, !isAuthored || state.isSensitive);
}
