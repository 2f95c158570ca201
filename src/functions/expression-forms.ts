import { failure, type Place } from "../diagnostics/diagnostic.js";
import { suggest } from "../diagnostics/suggest.js";
import { placeOf, recordSpans, type Span, spanOf } from "../documents/spans.js";
import { child, describeKind, isMapping, type Key, Sensitive, type Value } from "../documents/value.js";

export type Variables = ReadonlyMap<string, Value>;

const BLOCK_HINT = "Write it as !Block {Params: [x], Body: !Var x}.";

const isBlock = (value: Value | undefined): boolean => isMapping(value) && value.size === 1 && value.has("Fn::Block");

interface WrittenCall {
  readonly name: string;
  readonly args: Value[];
  /** The content of the call's `Fn::Block`, if it has one. */
  readonly block: Value | undefined;
}

// A call in a block is read once, however often it is run.
const calls = new WeakMap<Value[], WrittenCall>();

/** The parts of `Fn::Call` or `Fn::Deferred`. A bare name is a call with no arguments. */
export function readCall(form: string, content: Value, place: () => Place): WrittenCall {
  const refuse = (message: string, hint: string): Error => failure("bad-expression", message, { ...place(), hint });
  if (form === "Fn::Block")
    throw refuse("A block can only be the last argument of a call.", "Pass it to a function such as map.");
  const list = typeof content === "string" && /^[\w:]+$/.test(content) ? [content] : content;
  const tag = form.replace("Fn::", "!");
  if (!Array.isArray(list) || typeof list[0] !== "string") {
    throw refuse(`${tag} takes a list: a function's name, then its arguments.`, `Write it as ${tag} [name, argument].`);
  }
  const hasBlock = isBlock(list.at(-1));
  if (hasBlock && form === "Fn::Deferred")
    throw refuse("A Deferred cannot take a block.", "Defer the calls inside the block.");
  if (!calls.has(list)) {
    const args = list.slice(1, hasBlock ? -1 : undefined);
    recordSpans(args, new Map(args.map((_, at): [Key, Span] => [at, spanOf(list, at + 1) as Span])));
    calls.set(list, { name: list[0], args, block: hasBlock ? (child(list.at(-1), "Fn::Block") ?? null) : undefined });
  }
  return calls.get(list) as WrittenCall;
}

export function readBlock(
  content: Value,
  callPlace: () => Place,
): { parameters: string[]; body: Value; place: () => Place } {
  const placeAt = (key: string): Place => ({ ...callPlace(), ...placeOf(content, [key]) });
  const refuse = (key: string, message: string, hint = BLOCK_HINT): Error =>
    failure("bad-expression", message, { ...placeAt(key), hint });
  if (!isMapping(content)) throw refuse("", `A block is a map, not ${describeKind(content)}.`);
  const stray = [...content.keys()].find((key) => key !== "Params" && key !== "Body");
  if (stray !== undefined) throw refuse(stray, `A block has no key ${stray}.`, suggest(stray, ["Params", "Body"]));
  const body = content.get("Body");
  if (body === undefined) throw refuse("Params", "The block has no Body.");
  const parameters = content.get("Params") ?? [];
  const isName = (name: Value): name is string => typeof name === "string" && /^[A-Za-z_]\w*$/.test(name);
  if (!Array.isArray(parameters) || !parameters.every(isName) || new Set(parameters).size < parameters.length) {
    throw refuse("Params", "Params must be a list of different names, each of letters, digits and underscores.");
  }
  return { parameters, body, place: () => placeAt("Body") };
}

/** The value of `name`, or of a part of it, as in `subnet.cidr` or `pair.0`. */
export function variableValue(name: Value, variables: Variables, place: () => Place): Value {
  const [root = "", ...steps] = typeof name === "string" ? name.split(".") : [];
  let value = variables.get(root);
  if (value === undefined) {
    const hint =
      suggest(root, variables.keys()) ?? "!Var reads a parameter of the !Block around it. For a template's, use param.";
    const message = typeof name === "string" ? `There is no variable called ${root}.` : "!Var takes a name.";
    throw failure("unknown-variable", message, { ...place(), hint });
  }
  let isSecret = false;
  for (const step of steps) {
    isSecret ||= value instanceof Sensitive;
    const holder: Value = value instanceof Sensitive ? value.unwrap() : value;
    value = child(holder, Array.isArray(holder) && /^\d+$/.test(step) ? Number(step) : step);
    if (value !== undefined) continue;
    const hint =
      (isMapping(holder) && !isSecret && suggest(step, holder.keys())) || "For a part that may be absent, use get.";
    throw failure("unknown-variable", `${name} has no value: there is no ${step} in ${describeKind(holder)}.`, {
      ...place(),
      hint,
    });
  }
  return isSecret ? new Sensitive(value) : value;
}
