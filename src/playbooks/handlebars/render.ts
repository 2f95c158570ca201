import type { Place } from "../../diagnostics/diagnostic.js";
import { isMapping, Sensitive } from "../../documents/value.js";
import { framesOf } from "./branches.js";
import { type Frame, type Operand, ROOT_FRAME, read, readShallow, Variables } from "./context.js";
import { attempt, evaluate, evaluateHash, evaluateWhole } from "./evaluate.js";
import type { Fragment, Screen } from "./fragments.js";
import { overLimit, TEMPLATE_LIMITS } from "./limits.js";
import { authored, Output, type Piece } from "./output.js";
import { unknownPartial } from "./partials.js";
import { Missing } from "./paths.js";
import { Run } from "./run.js";
import type { Scope } from "./scope.js";
import type { Block, Body, Expression, Include, Inline, Print, Template } from "./syntax.js";
import { opened, printRevealing, printValue, sensitiveIf } from "./values.js";

/** The template itself, or one use of a partial. */
interface Inclusion {
  readonly outer?: Inclusion;
  readonly partials: Map<string, Body>;
  readonly indent: string;
  /** `@partial-block`, with the one that was in force where it was written. */
  readonly block?: { readonly body: Body; readonly outer: Inclusion["block"] };
}

export async function render(template: Template, scope: Scope, screen?: Screen): Promise<string | Sensitive<string>> {
  const run = new Run(scope, template.locate);
  const fragments: Fragment[] = [];
  let text = "";
  await renderPieces(run, template, (piece) => {
    if (screen === undefined) text += piece.text;
    else fragments.push(fragmentOf(piece, run));
  });
  if (screen !== undefined) text = screen(fragments);
  return run.isSensitive ? new Sensitive(text) : text;
}

function fragmentOf({ text, offset, printed }: Piece, { scope, locate }: Run): Fragment {
  const place = (): Place => locate(offset);
  if (printed === undefined) return { text, place, source: "template", isEmptyBlock: text === "" };
  const { value, variable, escapings } = printed;
  const provenance = variable === undefined ? { source: "data" as const } : scope.provenanceOf(variable);
  return { text, place, value, escapings, ...provenance };
}

/** What a printed expression is, under any calls of `shell_escape`. `variable` is the top-level one that it reads. */
function describePrinted(printed: Expression, frame: Frame): { variable?: string; escapings: number } {
  let expression = printed;
  let escapings = 0;
  while (expression.kind === "call" && expression.name === "shell_escape" && expression.args[0] !== undefined) {
    expression = expression.args[0];
    escapings++;
  }
  if (expression.kind !== "path") return { escapings };
  const isTopLevel =
    expression.base === "root" || (expression.base === "context" && frame.context instanceof Variables);
  const [variable] = expression.segments;
  return isTopLevel && variable !== undefined ? { variable, escapings } : { escapings };
}

export function renderPieces(run: Run, template: Template, emit: (piece: Piece) => void): Promise<void> {
  const renderer = new Renderer(run, new Output(run.locate, emit));
  return renderer.body(template.body, ROOT_FRAME, { partials: new Map(), indent: "" }, 0);
}

class Renderer {
  constructor(
    private readonly run: Run,
    private readonly output: Output,
  ) {}

  async body(body: Body, frame: Frame, inclusion: Inclusion, depth: number): Promise<void> {
    for (const statement of body) {
      const { kind, offset } = statement;
      this.run.step(offset);
      if (kind === "text") this.output.write(authored(statement), inclusion.indent);
      else if (kind === "print") await this.print(statement, frame, inclusion.indent);
      else if (kind === "inline") await this.define(statement, frame, inclusion);
      else if (depth >= TEMPLATE_LIMITS.nesting) throw overLimit("nesting", this.run.locate(offset));
      else if (kind === "block") await this.block(statement, frame, inclusion, depth + 1);
      else await this.include(statement, frame, inclusion, depth + 1);
    }
  }

  private async print({ expression, fallback, offset }: Print, frame: Frame, indent: string): Promise<void> {
    const { run } = this;
    let found = await attempt(run, frame, expression);
    if (found instanceof Missing) {
      if (fallback === undefined) throw found.error(run);
      run.isSensitive ||= found.isSensitive;
      found = await evaluate(run, frame, fallback);
    }
    const value = await readShallow(run, found, offset);
    this.output.checkRoomFor(value, offset);
    let origin: Piece["origin"] = "value";
    const text = printRevealing(value, (secret) => {
      origin = "secret";
      run.isSensitive = true;
      run.scope.onReveal(secret);
    });
    this.output.write({ text, offset, origin, printed: { value, ...describePrinted(expression, frame) } }, indent);
  }

  private async block(block: Block, frame: Frame, inclusion: Inclusion, depth: number): Promise<void> {
    const { branches, otherwise } = block;
    for (const branch of branches) {
      const frames = await framesOf(this.run, frame, branch, otherwise !== undefined || branch !== branches.at(-1));
      if (frames === undefined) continue;
      for (const inner of frames) {
        this.run.step(branch.offset);
        await this.body(branch.body, inner, inclusion, depth);
      }
      return;
    }
    if (otherwise !== undefined) await this.body(otherwise, frame, inclusion, depth);
    // It marks the place, since a path may not be left without that part.
    else this.output.write({ text: "", offset: block.offset, origin: "author" }, "");
  }

  private async partialName(name: Expression, frame: Frame): Promise<string> {
    const value = await evaluateWhole(this.run, frame, name);
    this.run.isSensitive ||= value instanceof Sensitive;
    const content = opened(value);
    if (typeof content === "string") this.run.scanText(name.offset, content);
    if (!Array.isArray(content)) return printValue(content);
    throw this.run.error(name.offset, "helper-argument", "A list cannot name a partial.", "Give it text.");
  }

  private async define({ name, body }: Inline, frame: Frame, inclusion: Inclusion): Promise<void> {
    inclusion.partials.set(await this.partialName(name, frame), body);
  }

  private async include(include: Include, frame: Frame, outer: Inclusion, depth: number): Promise<void> {
    const name = await this.partialName(include.name, frame);
    // The partials that a partial block defines are there for the partial that it calls.
    for (const statement of include.body ?? []) {
      this.run.step(statement.offset);
      if (statement.kind === "inline") await this.define(statement, frame, outer);
    }
    const isBlock = name === "@partial-block";
    const body = isBlock ? outer.block?.body : findPartial(outer, name);
    let block = isBlock ? outer.block?.outer : outer.block;
    if (body !== undefined && include.body !== undefined) block = { body: include.body, outer: outer.block };
    const chosen = body ?? include.body;
    if (chosen === undefined && isBlock) return;
    if (chosen === undefined) throw unknownPartial(include, this.run.locate, [...outer.partials.keys()]);
    const inclusion: Inclusion = { outer, partials: new Map(), indent: include.indent, block };
    await this.body(chosen, await partialFrame(this.run, frame, include), inclusion, depth);
  }
}

function findPartial(inclusion: Inclusion | undefined, name: string): Body | undefined {
  return inclusion && (inclusion.partials.get(name) ?? findPartial(inclusion.outer, name));
}

/** As in Jet, a partial that is given arguments cannot reach the enclosing blocks. */
async function partialFrame(run: Run, frame: Frame, { context, hash, offset }: Include): Promise<Frame> {
  const given: Frame = context === undefined ? frame : { context: await evaluate(run, frame, context) };
  if (hash.size === 0) return given;
  const named = await evaluateHash(run, frame, hash);
  const whole = await read(run, given.context);
  const content = whole instanceof Variables ? whole.overlay : opened(whole);
  const entries = isMapping(content) ? content : [];
  const merged = new Map([...entries, ...named]);
  run.step(offset, merged.size);
  const overlaid: Operand =
    whole instanceof Variables ? new Variables(merged) : sensitiveIf(whole instanceof Sensitive, merged);
  return { ...given, parent: undefined, context: overlaid };
}
