import { numberWithSpelling } from "../../documents/numbers.js";
import type { Mapping, Value } from "../../documents/value.js";
import { CallError } from "../call-error.js";
import { FUNCTION_LIMITS } from "../limits.js";
import { pastLimit } from "../result-size.js";

const SPACE = /[ \t\n\r]*/y;
const WORD = /true|false|null/y;
const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?/y;

/** Strict JSON. Unlike `JSON.parse`, it keeps the order of all keys and the digits of all numbers. */
export function parseJson(text: string): Value {
  return new JsonParser(text).whole();
}

class JsonParser {
  #at = 0;
  #nodes = 0;

  constructor(private readonly text: string) {}

  whole(): Value {
    const value = this.#value(0);
    this.#match(SPACE);
    if (this.#at < this.text.length) throw this.#expected("the end");
    return value;
  }

  #value(depth: number): Value {
    if (++this.#nodes > FUNCTION_LIMITS.nodes) throw pastLimit("the JSON passes", FUNCTION_LIMITS.nodes, "items");
    if (this.#take("[")) {
      const list: Value[] = [];
      this.#entries("]", depth, () => list.push(this.#value(depth + 1)));
      return list;
    }
    if (this.#take("{")) {
      const map: Mapping = new Map();
      this.#entries("}", depth, () => {
        const key = this.#string("a key in double quotes");
        if (!this.#take(":")) throw this.#expected("a colon");
        map.set(key, this.#value(depth + 1));
      });
      return map;
    }
    const word = this.#match(WORD);
    if (word !== undefined) return word === "null" ? null : word === "true";
    const number = this.#match(NUMBER);
    return number === undefined ? this.#string("a value") : numberWithSpelling(number, number);
  }

  #entries(closer: string, depth: number, readEntry: () => void): void {
    if (depth >= FUNCTION_LIMITS.nesting) throw pastLimit("the JSON is nested past", FUNCTION_LIMITS.nesting, "levels");
    if (this.#take(closer)) return;
    do readEntry();
    while (this.#take(","));
    if (!this.#take(closer)) throw this.#expected(`a comma or ${closer}`);
  }

  #string(wanted: string): string {
    if (!this.#take('"')) throw this.#expected(wanted);
    const start = --this.#at;
    let end = start + 1;
    while (end < this.text.length && this.text[end] !== '"') end += this.text[end] === "\\" ? 2 : 1;
    try {
      const string: string = JSON.parse(this.text.slice(start, end + 1));
      this.#at = end + 1;
      return string;
    } catch {
      throw this.#expected("a closed string, with valid escapes and no raw control characters");
    }
  }

  #take(mark: string): boolean {
    if (this.text.charCodeAt(this.#at) <= 0x20) this.#match(SPACE);
    const isNext = this.text[this.#at] === mark;
    if (isNext) this.#at++;
    return isNext;
  }

  #match(token: RegExp): string | undefined {
    token.lastIndex = this.#at;
    const found = token.exec(this.text)?.[0];
    this.#at += found?.length ?? 0;
    return found;
  }

  #expected(wanted: string): CallError {
    return new CallError("the text is not valid JSON", { detail: `expected ${wanted} at character ${this.#at + 1}` });
  }
}
