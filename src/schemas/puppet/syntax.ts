const DEEPEST_TYPE = 100;
const LONGEST_TYPE = 100_000;

/** Text that is not a type. `offset` counts from 0. */
export class TypeSyntaxError extends Error {
  constructor(
    message: string,
    readonly offset: number,
    readonly hint?: string,
  ) {
    super(message);
  }
}

/** `text` is as it was written, with a space for each line break or comment between its tokens. */
export type Term = { readonly offset: number; readonly text: string } & (
  | { readonly form: "type"; readonly name: string; readonly args: readonly Term[] }
  | { readonly form: "string" | "regexp"; readonly value: string }
  | { readonly form: "integer" | "float"; readonly value: number }
  | { readonly form: "boolean"; readonly value: boolean }
  | { readonly form: "hash"; readonly entries: readonly [Term, Term][] }
  | { readonly form: "default" | "undef" }
);

const SPACE = /(?:\s+|#[^\n]*|\/\*.*?\*\/)*/sy;
const TOKENS = {
  name: /(?:::)?[A-Z]\w*(?:::[A-Z]\w*)*/y,
  word: /[a-z_](?:[\w-]*\w)?(?:::[a-z_](?:[\w-]*\w)?)*/y,
  number: /(?:-\s*)?\d(?:[eE][-+]|[\w.])*/y,
  single: /'(?:[^'\\]|\\.)*'/sy,
  double: /"(?:[^"\\]|\\.)*"/sy,
  regexp: /\/(?:[^/\\]|\\.)*\//sy,
};

const ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t", s: " ", "\\": "\\", '"': '"', "'": "'", $: "$" };

/** The syntax tree of a Puppet type expression. */
export function parseTerm(text: string): Term {
  if (text.length > LONGEST_TYPE) throw new TypeSyntaxError(`it is longer than ${LONGEST_TYPE} characters`, 0);
  return new TermParser(text).whole();
}

interface WrittenAlias {
  readonly name: string;
  readonly offset: number;
  readonly type: Term;
}

/** The `type Name = …` declarations that make up a file. */
export function parseDeclarations(text: string): WrittenAlias[] {
  if (text.length > LONGEST_TYPE) throw new TypeSyntaxError(`it is longer than ${LONGEST_TYPE} characters`, 0);
  return new TermParser(text).declarations();
}

class TermParser {
  #at = 0;
  /** Each token so far, after the gap before it. */
  readonly #passed: string[] = [];
  #gap = "";

  constructor(private readonly text: string) {}

  whole(): Term {
    const term = this.#term(0);
    this.#skipGap();
    if (this.#at < this.text.length) throw this.#expected("the end");
    return term;
  }

  declarations(): WrittenAlias[] {
    const found: WrittenAlias[] = [];
    for (this.#skipGap(); this.#at < this.text.length; this.#skipGap()) {
      if (this.#match(/type\b/y) === undefined) throw this.#expected("the word type");
      this.#skipGap();
      const offset = this.#at;
      const name = this.#match(/[\w:]+/y);
      if (name === undefined) throw this.#expected("a name");
      if (!this.#take("=")) throw this.#expected("=");
      found.push({ name, offset, type: this.#term(0) });
    }
    return found;
  }

  #term(depth: number): Term {
    this.#skipGap();
    const offset = this.#at;
    if (depth > DEEPEST_TYPE) throw tooDeep(offset);
    if (this.#take("(")) {
      const inner = this.#term(depth + 1);
      if (!this.#take(")")) throw this.#expected(")");
      return inner;
    }
    const firstToken = this.#passed.length + 1;
    const content = this.#content(depth);
    return Object.assign(content, { offset, text: this.#passed.slice(firstToken).join("") }) as Term;
  }

  #content(depth: number): object {
    const offset = this.#at;
    const name = this.#match(TOKENS.name);
    if (name !== undefined) {
      if (!this.#take("[")) return { form: "type", name, args: [] };
      const args = this.#parameters(depth + 1);
      if (args.length > 0) return { form: "type", name, args };
      throw new TypeSyntaxError(`${name}[] has no parameters`, offset, "Leave the brackets out.");
    }
    if (this.#take("{")) return { form: "hash", entries: this.#list("}", () => this.#entry(depth + 1)) };
    const word = this.#match(TOKENS.word);
    if (word === "default" || word === "undef") return { form: word };
    if (word === "true" || word === "false") return { form: "boolean", value: word === "true" };
    if (word !== undefined) return { form: "string", value: word };
    const number = this.#match(TOKENS.number);
    if (number !== undefined) return readNumber(number, offset);
    const single = this.#match(TOKENS.single);
    if (single !== undefined) return { form: "string", value: single.slice(1, -1).replace(/\\([\\'])/g, "$1") };
    const double = this.#match(TOKENS.double);
    if (double !== undefined) return { form: "string", value: readDoubleQuoted(double, offset) };
    const regexp = this.#match(TOKENS.regexp);
    if (regexp !== undefined) return { form: "regexp", value: regexp.slice(1, -1) };
    const opener = this.text.charAt(offset);
    if (/['"/]/.test(opener)) throw new TypeSyntaxError(`this ${opener} is never closed`, offset);
    throw this.#expected(depth === 0 ? "a type" : "a parameter");
  }

  /** A type's parameters. A nested list stands for its items, and key => value pairs need no braces. */
  #parameters(depth: number): Term[] {
    if (depth > DEEPEST_TYPE) throw tooDeep(this.#at);
    const terms: Term[] = [];
    let pairs: [Term, Term][] = [];
    this.#list("]", () => {
      if (this.#take("[")) {
        for (const item of this.#parameters(depth + 1)) terms.push(item);
        return;
      }
      const term = this.#term(depth);
      if (!this.#take("=>")) {
        terms.push(term);
        pairs = [];
      } else if (pairs.push([term, this.#term(depth)]) === 1) {
        terms.push({ form: "hash", entries: pairs, offset: term.offset, text: `${term.text} => …` });
      }
    });
    return terms;
  }

  #entry(depth: number): [Term, Term] {
    const key = this.#term(depth);
    if (!this.#take("=>")) throw this.#expected("=>");
    return [key, this.#term(depth)];
  }

  #list<Item>(closer: string, item: () => Item): Item[] {
    const items: Item[] = [];
    while (!this.#take(closer)) {
      items.push(item());
      if (this.#take(",")) continue;
      if (this.#take(closer)) break;
      throw this.#expected(`a comma or ${closer}`);
    }
    return items;
  }

  #take(mark: string): boolean {
    this.#skipGap();
    const isNext = this.text.startsWith(mark, this.#at);
    if (isNext) this.#pass(mark);
    return isNext;
  }

  #match(token: RegExp): string | undefined {
    token.lastIndex = this.#at;
    const found = token.exec(this.text)?.[0];
    if (found !== undefined) this.#pass(found);
    return found;
  }

  #pass(token: string): void {
    this.#passed.push(this.#gap, token);
    this.#gap = "";
    this.#at += token.length;
  }

  #skipGap(): void {
    SPACE.lastIndex = this.#at;
    const gap = SPACE.exec(this.text)?.[0] ?? "";
    this.#at += gap.length;
    this.#gap += /[\n#/]/.test(gap) ? " " : gap;
    if (this.text.startsWith("/*", this.#at)) throw new TypeSyntaxError("this /* is never closed", this.#at);
  }

  #expected(wanted: string): TypeSyntaxError {
    const [next] = this.text.slice(this.#at, this.#at + 2);
    return new TypeSyntaxError(`expected ${wanted}, but ${next ? `found ${next}` : "it ends"}`, this.#at);
  }
}

function tooDeep(offset: number): TypeSyntaxError {
  return new TypeSyntaxError(`it is nested deeper than ${DEEPEST_TYPE}`, offset);
}

function readNumber(text: string, offset: number): object {
  const digits = text.replace(/^-\s*/, "");
  const sign = digits === text ? 1 : -1;
  if (/^0[0-7]+$/.test(digits)) return { form: "integer", value: sign * Number.parseInt(digits, 8) };
  if (/^(0|[1-9]\d*|0x[\da-f]+)$/i.test(digits)) return { form: "integer", value: sign * Number(digits) };
  if (/^(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?$/i.test(digits)) return { form: "float", value: sign * Number(digits) };
  throw new TypeSyntaxError(`${text} is not a number`, offset, "A leading 0 means octal. Put text in quotes.");
}

function readDoubleQuoted(quoted: string, offset: number): string {
  return quoted
    .slice(1, -1)
    .replace(/\\u(?:\{([\da-f]{1,6})\}|([\da-f]{4}))|\\(.)|\$[\w{]/gis, (found, long, short, char) => {
      if (found.startsWith("$")) throw new TypeSyntaxError("a type cannot interpolate", offset, "Use single quotes.");
      if (char !== undefined) return ESCAPES[char] ?? found;
      const code = Number.parseInt(long ?? short, 16);
      if (code > 0x10ffff) throw new TypeSyntaxError(`${found} is not a character`, offset);
      return String.fromCodePoint(code);
    });
}
