import { survey } from "../../documents/survey.js";
import { describeKind, isContainer, type Mapping, Sensitive, type Value } from "../../documents/value.js";
import { type Frame, type Operand, partOf, read, readShallow, readWhole, Variables } from "./context.js";
import { HELPERS, type Refuse } from "./helpers.js";
import { absenceHint, Missing, resolvePath } from "./paths.js";
import type { Run } from "./run.js";
import type { Arguments, Call, Expression } from "./syntax.js";
import { isTruthy, spelledBoolean } from "./truth.js";
import { integerText, opened, sensitiveIf } from "./values.js";

/** For the uses that allow an undefined name. */
export function attempt(run: Run, frame: Frame, expression: Expression): Value | Promise<Operand | Missing> {
  run.step(expression.offset);
  if (expression.kind === "literal") return expression.value;
  return expression.kind === "path" ? resolvePath(run, frame, expression) : call(run, frame, expression);
}

export async function evaluate(run: Run, frame: Frame, expression: Expression): Promise<Operand> {
  const found = await attempt(run, frame, expression);
  if (found instanceof Missing) throw found.error(run);
  return found;
}

export async function evaluateWhole(run: Run, frame: Frame, expression: Expression): Promise<Value> {
  return readWhole(run, await evaluate(run, frame, expression), expression.offset);
}

export async function evaluateHash(run: Run, frame: Frame, hash: Arguments["hash"]): Promise<Mapping> {
  const values: Mapping = new Map();
  for (const [key, expression] of hash) values.set(key, await evaluateWhole(run, frame, expression));
  return values;
}

/** The test of `#if`, in which an undefined name is false. If `asksIfGiven`, text such as `no` is a value like any. */
export async function test(
  run: Run,
  frame: Frame,
  expression: Expression,
  includeZero = false,
  asksIfGiven = (): boolean => false,
): Promise<boolean> {
  const found = await attempt(run, frame, expression);
  if (found instanceof Missing) {
    run.isSensitive ||= found.isSensitive;
    return false;
  }
  const value = await readShallow(run, found, expression.offset);
  run.isSensitive ||= value instanceof Sensitive;
  if (spelledBoolean(opened(value)) === false && asksIfGiven()) return true;
  return isTruthy(value, () => run.locate(expression.offset), includeZero);
}

async function call(run: Run, frame: Frame, site: Call): Promise<Operand> {
  const { name, offset } = site;
  if (name === "and" || name === "or") return connect(run, frame, site, name === "or");
  if (name === "isdefined") return isDefined(run, frame, site);
  if (name === "lookup") return lookUp(run, frame, site);
  const readArgument = name === "len" || name === "not" ? readShallow : readWhole;
  const args: Value[] = [];
  for (const argument of site.args) args.push(await readArgument(run, await evaluate(run, frame, argument), offset));
  if (name === "log") {
    await run.scope.call("notice", args, () => run.locate(offset));
    return null;
  }
  if (name === "not") {
    const [value = null] = args;
    return sensitiveIf(value instanceof Sensitive, !isTruthy(value, () => run.locate(offset)));
  }
  const apply = HELPERS.get(name)?.apply;
  if (apply === undefined) return callFunction(run, frame, site, args);
  const looksInside = name === "eq" || name === "ne";
  const contents = args.map(opened);
  for (const content of contents) if (looksInside || typeof content === "string") run.scan(offset, content);
  const isSensitive = args.some((value) => (looksInside ? survey(value).sensitive : value instanceof Sensitive));
  return sensitiveIf(isSensitive, apply(contents, refusal(run, site)));
}

function refusal(run: Run, { name, offset }: Call): Refuse {
  return (problem, hint) => {
    throw run.error(offset, "helper-argument", `${name} ${problem}.`, hint);
  };
}

/** Named arguments reach a function as one last map. */
async function callFunction(run: Run, frame: Frame, { name, hash, offset }: Call, args: Value[]): Promise<Value> {
  if (hash.size > 0) args.push(await evaluateHash(run, frame, hash));
  return run.scope.call(name, args, () => run.locate(offset));
}

/** `and` and `or`. Every argument must be defined, but a variable is not read once the answer is known. */
async function connect(run: Run, frame: Frame, { args, offset }: Call, decisive: boolean): Promise<Value> {
  let isDecided = false;
  let isSensitive = false;
  for (const argument of args) {
    const operand = await evaluate(run, frame, argument);
    isSensitive ||= operand instanceof Sensitive;
    if (isDecided) continue;
    const value = await readShallow(run, operand, offset);
    isSensitive ||= value instanceof Sensitive;
    isDecided = isTruthy(value, () => run.locate(argument.offset)) === decisive;
  }
  return sensitiveIf(isSensitive, isDecided === decisive);
}

async function isDefined(run: Run, frame: Frame, { args: [argument] }: Call): Promise<Value> {
  const found = argument === undefined ? null : await attempt(run, frame, argument);
  return found instanceof Missing
    ? sensitiveIf(found.isSensitive, false)
    : sensitiveIf(found instanceof Sensitive, true);
}

async function lookUp(run: Run, frame: Frame, site: Call): Promise<Operand> {
  const { args, offset } = site;
  const [first, ...rest] = args;
  const whole = first === undefined ? null : await read(run, await evaluate(run, frame, first));
  const values: Value[] = [];
  for (const argument of rest) values.push(await evaluateWhole(run, frame, argument));
  const [key] = values;
  const content = whole instanceof Variables ? whole.overlay : opened(whole);
  if (key === undefined || typeof content === "string") {
    return callFunction(run, frame, site, [await readWhole(run, whole, offset), ...values]);
  }
  const refuse: Refuse = refusal(run, site);
  const usage = 'Write (lookup map "key") or (lookup list 0), or (lookup "key") to search the project\'s data.';
  if (!isContainer(content)) refuse(`takes a map, a list or text first, but was given ${describeKind(content)}`, usage);
  if (values.length > 1) refuse("takes one key after a map or a list", usage);
  const keyContent = opened(key);
  const keyText = typeof keyContent === "string" ? keyContent : integerText(keyContent);
  if (keyText === undefined) refuse(`takes text or an integer as the key, not ${describeKind(keyContent)}`, usage);
  run.scanText(offset, keyText);
  const part = partOf(run, whole, keyText);
  if (part !== undefined) return key instanceof Sensitive ? new Sensitive(await readWhole(run, part, offset)) : part;
  const isWritten = rest[0]?.kind === "literal" && !rest[0].interpolated;
  const message = `lookup found nothing under ${isWritten ? JSON.stringify(keyText) : "the key it was given"}.`;
  throw run.error(offset, "undefined-variable", message, absenceHint(run, whole, isWritten ? keyText : undefined));
}
