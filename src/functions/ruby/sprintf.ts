import { describeKind, isMapping, isNumeric, type Value } from "../../documents/value.js";
import { CallError } from "../call-error.js";
import { BoundedText, checkTextLength } from "../result-size.js";
import { type Directive, padWithSpaces } from "./directive.js";
import { formatFloat } from "./format-float.js";
import { formatInteger } from "./format-integer.js";
import { exactNumber, readFloat, readInteger, wholePart } from "./numbers.js";
import { afterCharacter, characterCount, excerpt, inspect, rubyText } from "./text.js";

// One part of a directive. Ruby takes them in almost any order.
const PART =
  /(?<flag>[-+ 0#])|(?<position>\d+)\$|<(?<name>[^>]*)>|\{(?<inserted>[^}]*)\}|(?=[.*\d])(?<dot>\.)?(?:(?<star>\*)(?:(?<starAt>\d+)\$)?|(?<size>\d*))/y;

/** Ruby's sprintf. Arguments that the format does not use are ignored. */
export function sprintf(format: string, args: readonly Value[]): string {
  const supply = new FormatArguments(args);
  const result = new BoundedText();
  let at = 0;
  for (let percent = format.indexOf("%"); percent !== -1; percent = format.indexOf("%", at)) {
    result.add(format.slice(at, percent));
    const { directive, chosen, end } = readDirective(format, percent, supply);
    if (directive.conversion === "%") result.add("%");
    else result.add(convert(chosen === undefined ? supply.next() : chosen, directive));
    at = end;
  }
  result.add(format.slice(at));
  return result.text;
}

/** Hands out arguments in one of three ways, which a format may not mix. */
class FormatArguments {
  #way: string | undefined;
  #taken = 0;

  constructor(private readonly args: readonly Value[]) {}

  next(): Value {
    return this.#take("in order", this.#taken++);
  }

  numbered(position: number): Value {
    return this.#take("by number", position - 1);
  }

  named(name: string): Value {
    const map = this.#take("by name", 0);
    if (this.args.length > 1 || !isMapping(map)) throw new CallError("a format with names takes exactly one map");
    const value = map.get(name);
    if (value === undefined) throw new CallError("the format has a name that is not in the map", { detail: name });
    return value;
  }

  #take(way: string, index: number): Value {
    this.#way ??= way;
    if (this.#way !== way) throw new CallError(`the format takes arguments both ${this.#way} and ${way}`);
    const value = this.args[index];
    if (value !== undefined) return value;
    throw new CallError("the format asks for an argument that was not given", { hint: "Write %% for a percent sign." });
  }
}

function readDirective(
  format: string,
  start: number,
  supply: FormatArguments,
): { directive: Directive; chosen: Value | undefined; end: number } {
  const directive: Directive = { conversion: "", flags: "", width: undefined, precision: undefined };
  let chosen: Value | undefined;
  let hasDot = false;
  let at = start + 1;
  const malformed = (fault: string): CallError =>
    new CallError(`the format has ${fault}`, {
      detail: `at character ${start + 1}`,
      hint: "A directive is %, flags, width, .precision and a letter, as in %-8.2f. Write %% for a percent sign.",
    });
  for (;;) {
    PART.lastIndex = at;
    const part = PART.exec(format)?.groups;
    if (part === undefined) break;
    at = PART.lastIndex;
    const name = part.name ?? part.inserted;
    if (name !== undefined || part.position !== undefined) {
      if (chosen !== undefined) throw malformed("a directive that names two arguments");
      chosen = name === undefined ? supply.numbered(Number(part.position)) : supply.named(name);
      if (part.inserted !== undefined) return { directive: { ...directive, conversion: "s" }, chosen, end: at };
    } else if (hasDot || (directive.width !== undefined && part.dot === undefined)) {
      throw malformed("a directive whose parts are repeated or out of order");
    } else if (part.flag !== undefined) {
      directive.flags += part.flag;
    } else {
      const size = part.star === undefined ? Number(part.size) : starSize(part.starAt, supply);
      hasDot = part.dot !== undefined;
      checkTextLength(hasDot ? size : Math.abs(size));
      if (hasDot) directive.precision = size < 0 ? undefined : size;
      else directive.width = Math.abs(size);
      if (!hasDot && size < 0) directive.flags += "-";
    }
  }
  const letter = format.charAt(at);
  if (/[diuxXobBfeEgGaAcsp]/.test(letter))
    return { directive: { ...directive, conversion: letter }, chosen, end: at + 1 };
  const isBare = directive.flags === "" && directive.width === undefined && !hasDot;
  if (!isBare || !/[%\n\0]/.test(letter)) throw malformed("a % that starts no directive");
  return { directive: { ...directive, conversion: "%" }, chosen, end: letter === "%" ? at + 1 : at };
}

function starSize(position: string | undefined, supply: FormatArguments): number {
  const size = position === undefined ? supply.next() : supply.numbered(Number(position));
  if (!isNumeric(size)) throw new CallError(`a * in the format needs a number, not ${describeKind(size)}`);
  return Number(wholePart(size));
}

function convert(value: Value, directive: Directive): string {
  const { conversion, precision } = directive;
  if (conversion === "c") return padWithSpaces(characterOf(value), directive);
  if (conversion === "s") return padWithSpaces(firstCharacters(rubyText(value), precision), directive);
  if (conversion === "p") return padWithSpaces(firstCharacters(inspect(value), precision), directive);
  if ("feEgGaA".includes(conversion)) {
    const float = isNumeric(value) ? exactNumber(value) : typeof value === "string" ? readFloat(value) : undefined;
    if (float === undefined) throw notNumber("a number", value);
    return formatFloat(float, directive);
  }
  const integer = isNumeric(value) ? wholePart(value) : typeof value === "string" ? readInteger(value) : undefined;
  if (integer === undefined) throw notNumber("a whole number", value);
  return formatInteger(integer, directive);
}

function notNumber(wanted: string, value: Value): CallError {
  if (typeof value !== "string") return new CallError(`the format needs ${wanted}, not ${describeKind(value)}`);
  return new CallError(`the format needs ${wanted}, and was given text that is not one`, { detail: excerpt(value) });
}

function characterOf(value: Value): string {
  if (typeof value === "string" && characterCount(value) === 1) return value;
  const code = isNumeric(value) ? Number(wholePart(value)) : -1;
  if (code >= 0 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff)) return String.fromCodePoint(code);
  throw new CallError("%c needs one character, or the code point of one");
}

function firstCharacters(text: string, count: number | undefined): string {
  if (count === undefined) return text;
  let end = 0;
  for (let taken = 0; taken < count && end < text.length; taken++) end = afterCharacter(text, end);
  return text.slice(0, end);
}
