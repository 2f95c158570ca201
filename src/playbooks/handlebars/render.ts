import type { Place } from "../../diagnostics/diagnostic.js";
import { isMapping, Sensitive } from "../../documents/value.js";
import { blockFrames } from "./branches.js";
import {
  type BlockFrame,
  type Operand,
  ROOT_FRAME,
  RootVariables,
  read,
  readShallow,
  readWhole,
  UnreadVariable,
} from "./context.js";
import { evaluate, evaluateHash, evaluateWhole, tryEvaluate } from "./evaluate.js";
import type { OutputGuard, RenderedFragment } from "./fragments.js";
import { overLimit, TEMPLATE_LIMITS } from "./limits.js";
import { authored, Output, type Piece } from "./output.js";
import { unknownPartial } from "./partials.js";
import { MissingPath } from "./paths.js";
import { RenderState } from "./render-state.js";
import type { TemplateScope } from "./scope.js";
import type { BlockStatement, Body, Expression, Include, Inline, Print, Template } from "./syntax.js";
import { printRevealing, printValue, sensitiveIf, unwrapped } from "./values.js";

/** The template itself, or one use of a partial. */
interface Inclusion {
  readonly outer?: Inclusion;
  readonly partials: Map<string, Body>;
  readonly indent: string;
  /** The current `@partial-block`, and the one that was current where it was written. */
  readonly block?: { readonly body: Body; readonly outer: Inclusion["block"] };
}

/** With `keepsValues`, the guard gets each printed value in full, also one such as another host's variables. */
export async function render(
  template: Template,
  scope: TemplateScope,
  guard?: OutputGuard,
  keepsValues = false,
): Promise<string | Sensitive<string>> {
  const state = new RenderState(scope, template.locate, keepsValues);
  const fragments: RenderedFragment[] = [];
  let text = "";
  await renderPieces(state, template, (piece) => {
    if (guard === undefined) text += piece.text;
    else fragments.push(fragmentOf(piece, state));
  });
  if (guard !== undefined) text = guard(fragments);
  return state.isSensitive ? new Sensitive(text) : text;
}

function fragmentOf({ text, offset, printed }: Piece, { scope, locate }: RenderState): RenderedFragment {
  const place = (): Place => locate(offset);
  if (printed === undefined) return { text, place, source: "template", isEmptyBlock: text === "" };
  const { value, variable, escapeCount } = printed;
  const provenance = variable === undefined ? { source: "data" as const } : scope.provenanceOf(variable);
  return { text, place, value, escapeCount, ...provenance };
}

/** Counts the calls of `shell_escape` around a printed expression, and finds the top-level variable that it reads. */
function describePrinted(
  printed: Expression,
  found: Operand,
  frame: BlockFrame,
): { variable?: string; escapeCount: number } {
  let expression = printed;
  let escapeCount = 0;
  while (expression.kind === "call" && expression.name === "shell_escape" && expression.args[0] !== undefined) {
    expression = expression.args[0];
    escapeCount++;
  }
  if (expression.kind === "call" && expression.name === "default" && found instanceof UnreadVariable && !found.source)
    return { variable: found.name, escapeCount };
  if (expression.kind !== "path") return { escapeCount };
  const isAtRoot = frame.context instanceof RootVariables && frame.context.source === undefined;
  const isTopLevel = expression.base === "root" || (expression.base === "context" && isAtRoot);
  const [variable] = expression.segments;
  return isTopLevel && variable !== undefined ? { variable, escapeCount } : { escapeCount };
}

export function renderPieces(state: RenderState, template: Template, emit: (piece: Piece) => void): Promise<void> {
  const renderer = new Renderer(state, new Output(state.locate, emit));
  return renderer.body(template.body, ROOT_FRAME, { partials: new Map(), indent: "" }, 0);
}

class Renderer {
  constructor(
    private readonly state: RenderState,
    private readonly output: Output,
  ) {}

  async body(body: Body, frame: BlockFrame, inclusion: Inclusion, depth: number): Promise<void> {
    for (const statement of body) {
      const { kind, offset } = statement;
      this.state.step(offset);
      if (kind === "text") this.output.write(authored(statement), inclusion.indent);
      else if (kind === "print") await this.print(statement, frame, inclusion.indent);
      else if (kind === "inline") await this.define(statement, frame, inclusion);
      else if (depth >= TEMPLATE_LIMITS.nesting) throw overLimit("nesting", this.state.locate(offset));
      else if (kind === "block") await this.block(statement, frame, inclusion, depth + 1);
      else await this.include(statement, frame, inclusion, depth + 1);
    }
  }

  private async print({ expression, fallback, offset }: Print, frame: BlockFrame, indent: string): Promise<void> {
    const { state } = this;
    let found = await tryEvaluate(state, frame, expression);
    if (found instanceof MissingPath) {
      if (fallback === undefined) throw found.error();
      state.isSensitive ||= found.isSensitive;
      found = await evaluate(state, frame, fallback);
    }
    const value = await (state.keepsValues ? readWhole : readShallow)(state, found, offset);
    this.output.checkRoomFor(value, offset);
    let origin: Piece["origin"] = "value";
    const text = printRevealing(value, (secret) => {
      origin = "secret";
      state.isSensitive = true;
      state.scope.onReveal(secret);
    });
    this.output.write(
      { text, offset, origin, printed: { value, ...describePrinted(expression, found, frame) } },
      indent,
    );
  }

  private async block(block: BlockStatement, frame: BlockFrame, inclusion: Inclusion, depth: number): Promise<void> {
    const { branches, otherwise } = block;
    for (const branch of branches) {
      const frames = await blockFrames(
        this.state,
        frame,
        branch,
        otherwise !== undefined || branch !== branches.at(-1),
      );
      if (frames === undefined) continue;
      for (const inner of frames) {
        this.state.step(branch.offset);
        await this.body(branch.body, inner, inclusion, depth);
      }
      return;
    }
    if (otherwise !== undefined) await this.body(otherwise, frame, inclusion, depth);
    // An empty piece marks the skipped block, so that the path guard can see the missing segment.
    else this.output.write({ text: "", offset: block.offset, origin: "author" }, "");
  }

  private async partialName(name: Expression, frame: BlockFrame): Promise<string> {
    const value = await evaluateWhole(this.state, frame, name);
    this.state.isSensitive ||= value instanceof Sensitive;
    const content = unwrapped(value);
    if (typeof content === "string") this.state.scanText(name.offset, content);
    if (!Array.isArray(content)) return printValue(content);
    throw this.state.error(name.offset, "helper-argument", "A list cannot name a partial.", "Give it text.");
  }

  private async define({ name, body }: Inline, frame: BlockFrame, inclusion: Inclusion): Promise<void> {
    inclusion.partials.set(await this.partialName(name, frame), body);
  }

  private async include(include: Include, frame: BlockFrame, outer: Inclusion, depth: number): Promise<void> {
    const name = await this.partialName(include.name, frame);
    // The partials that a partial block defines are there for the partial that it calls.
    for (const statement of include.body ?? []) {
      this.state.step(statement.offset);
      if (statement.kind === "inline") await this.define(statement, frame, outer);
    }
    const isBlock = name === "@partial-block";
    const body = isBlock ? outer.block?.body : findPartial(outer, name);
    let block = isBlock ? outer.block?.outer : outer.block;
    if (body !== undefined && include.body !== undefined) block = { body: include.body, outer: outer.block };
    const chosen = body ?? include.body;
    if (chosen === undefined && isBlock) return;
    if (chosen === undefined) throw unknownPartial(include, this.state.locate, [...outer.partials.keys()]);
    const inclusion: Inclusion = { outer, partials: new Map(), indent: include.indent, block };
    await this.body(chosen, await partialFrame(this.state, frame, include), inclusion, depth);
  }
}

function findPartial(inclusion: Inclusion | undefined, name: string): Body | undefined {
  return inclusion && (inclusion.partials.get(name) ?? findPartial(inclusion.outer, name));
}

/** As in Jet, a partial that is given arguments cannot reach the enclosing blocks. */
async function partialFrame(
  state: RenderState,
  frame: BlockFrame,
  { context, hash, offset }: Include,
): Promise<BlockFrame> {
  const given: BlockFrame = context === undefined ? frame : { context: await evaluate(state, frame, context) };
  if (hash.size === 0) return given;
  const named = await evaluateHash(state, frame, hash);
  const whole = await read(state, given.context);
  const content = whole instanceof RootVariables ? whole.overlay : unwrapped(whole);
  const entries = isMapping(content) ? content : [];
  const merged = new Map([...entries, ...named]);
  state.step(offset, merged.size);
  const overlaid: Operand =
    whole instanceof RootVariables
      ? new RootVariables(merged, whole.source)
      : sensitiveIf(whole instanceof Sensitive, merged);
  return { ...given, parent: undefined, context: overlaid };
}
