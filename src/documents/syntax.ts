import { Composer, type CST, type Document, Lexer, Parser, type YAMLError } from "yaml";
import { failure, type KombustionError } from "../diagnostics/diagnostic.js";
import type { Report } from "../diagnostics/report.js";
import type { SourceText } from "../diagnostics/source-text.js";
import type { MaskedBraces } from "./braces.js";
import { conflictPlace } from "./conflicts.js";
import { ANY_CONFUSABLE, describeConfusable } from "./confusables.js";
import { lenientLexer } from "./lenient-lexer.js";
import { DOCUMENT_LIMITS } from "./limits.js";

const MOST_SYNTAX_ERRORS = 10;

export const JSON_COMMENT = /(^|[\s,[{])\/[/*]/;
export const NO_JSON_COMMENTS = "JSON has no comments. Remove any // or /* */.";

const HINTS: Partial<Record<YAMLError["code"], string>> = {
  BAD_SCALAR_START: "Put the value in quotes.",
  TAB_AS_INDENT: "Indent with spaces.",
  MULTIPLE_TAGS: "Write the outer function in long form, as in Fn::Base64: !Sub ….",
  BLOCK_AS_IMPLICIT_KEY: "Check the indentation, and quote a value that contains a colon and a space.",
  BAD_DQ_ESCAPE: "Double the backslash, or use single quotes.",
};

export function tooManyNodes(source: SourceText, offset: number): KombustionError {
  const limit = DOCUMENT_LIMITS.nodes.toLocaleString("en");
  return failure("document-too-large", `The document has more than the limit of ${limit} nodes, aliases expanded.`, {
    ...source.placeAt(offset),
    hint: "Split it, or use fewer aliases of aliases.",
  });
}

export function tooDeep(source: SourceText, offset: number): KombustionError {
  return failure("document-too-deep", `The document is nested deeper than the limit of ${DOCUMENT_LIMITS.depth}.`, {
    ...source.placeAt(offset),
    hint: "Flatten it.",
  });
}

export const hasContents = ({ contents }: Document.Parsed): boolean => contents?.range[0] !== contents?.range[1];

/** Parses YAML or JSON into a syntax tree whose scalars are all still text. Undefined after a syntax error. */
export function parseSyntax(source: SourceText, masked: MaskedBraces, report: Report): Document.Parsed | undefined {
  const documents = parseStream(source, masked, report);
  const [first = documents[0], second] = documents.filter(hasContents);
  if (second === undefined) return first;
  report.error("several-documents", "The file holds more than one YAML document.", {
    ...source.placeAt(second.range[0]),
    hint: "Remove this --- or move what follows it to its own file.",
  });
  return undefined;
}

/** Like `parseSyntax`, for any number of documents. The list is empty after a syntax error. */
export function parseStream(source: SourceText, { text }: MaskedBraces, report: Report): Document.Parsed[] {
  // Between brackets, git's markers would be read as text.
  const conflict = conflictPlace(source);
  if (conflict !== undefined) {
    const hint = "Keep the lines that you want, and remove those with <<<<<<<, ======= and >>>>>>>.";
    throw failure("syntax", "The file holds a merge conflict.", { ...conflict, hint });
  }
  // Lexing costs a tenth of parsing, so a text long enough to hold too many nodes is counted first.
  if (text.length > DOCUMENT_LIMITS.nodes) countNodes(text, source);
  const errorsIn = (parsed: Document.Parsed[]): YAMLError[] => parsed.flatMap((document) => document.errors);
  let documents = compose(text, source, true);
  // The strict reading comes first, as it finds an unclosed bracket or quote at its line and not at the file's end.
  const lenient = errorsIn(documents).length > 0 ? compose(text, source, false) : undefined;
  if (lenient !== undefined && errorsIn(lenient).length === 0) documents = lenient;
  const errors = errorsIn(documents);
  let reportedLine: number | undefined;
  for (const error of errors.slice(0, MOST_SYNTAX_ERRORS)) {
    const place = source.placeAt(error.pos[0]);
    if (place.line === reportedLine) continue;
    reportedLine = place.line;
    // After a colon or a quote the parser's messages repeat the file's own text.
    const cause = source.secret ? error.message.replace(/(: |").*/s, "") : error.message;
    const notYaml = notYamlHint(source.text, error.pos[0]);
    const hint =
      notYaml ??
      (/: +[>|*][^\s#+-]|: +\*\s*([,}]|$)/.test(place.sourceLine ?? "") ? HINTS.BAD_SCALAR_START : undefined) ??
      HINTS[error.code] ??
      "Check the indentation, quotes and brackets here and on the line above.";
    report.error("syntax", `Not valid YAML or JSON: ${cause}.`, { ...place, hint });
    // One such mistake also makes the parser fail on later lines that are correct.
    if (error.code === "TAB_AS_INDENT" || notYaml !== undefined) break;
  }
  return errors.length > 0 ? [] : documents;
}

/** Names the cause of a syntax error at `offset` where the parser's own message would not. */
function notYamlHint(text: string, offset: number): string | undefined {
  if (/^```/m.test(text)) return "Remove the ``` lines of the Markdown code fence.";
  if (/^\s*[[{/]/.test(text) && JSON_COMMENT.test(text)) return NO_JSON_COMMENTS;
  const [character] = ANY_CONFUSABLE.exec(lineAt(text, offset)) ?? [];
  if (character === undefined) return undefined;
  const { name, remedy } = describeConfusable(character);
  return `This line has ${name}. ${remedy}`;
}

function lineAt(text: string, offset: number): string {
  const end = text.indexOf("\n", offset);
  return text.slice(text.lastIndexOf("\n", offset - 1) + 1, end === -1 ? undefined : end);
}

function compose(text: string, source: SourceText, strict: boolean): Document.Parsed[] {
  const composer = new Composer({
    schema: "failsafe",
    resolveKnownTags: false,
    merge: false,
    uniqueKeys: false,
    strict,
  });
  const lexer = strict ? new Lexer() : lenientLexer();
  return withoutStackTraces(() => [...composer.compose(tokens(lexer, text, source), true, text.length)]);
}

function* tokens(lexer: Lexer, text: string, source: SourceText): Generator<CST.Token> {
  const parser = new Parser();
  const lexemes = lexer.lex(text);
  for (const lexeme of text.length > DOCUMENT_LIMITS.nodes ? joiningEmptyLines(lexemes) : lexemes) {
    yield* parser.next(lexeme);
    // The stack also holds the document and the current scalar. The exact depth is checked on the tree.
    if (parser.stack.length > DOCUMENT_LIMITS.depth + 2) throw tooDeep(source, parser.offset);
  }
  yield* parser.end();
}

/**
 * The parser keeps a token for each blank line and comment, and no limit counts those. So a run of them becomes one
 * comment of the same length, which keeps every offset.
 */
function* joiningEmptyLines(lexemes: Iterable<string>): Generator<string> {
  let run = 0;
  /** The current line's leading spaces and comment. Undefined once the line has content. */
  let start: string[] | undefined;
  for (const lexeme of lexemes) {
    if (start !== undefined && lexeme === "\n") {
      run += start.splice(0).join("").length + 1;
    } else if (start !== undefined && /^[ #]/.test(lexeme)) {
      start.push(lexeme);
    } else {
      if (run > 1) yield "#".repeat(run - 1);
      if (run > 0) yield "\n";
      if (start !== undefined) yield* start;
      yield lexeme;
      run = 0;
      // A block scalar ends with its own line end.
      start = lexeme.endsWith("\n") ? [] : undefined;
    }
  }
}

/** A lower bound on the nodes in `text`: every value is one, and every entry marker has a value. */
function countNodes(text: string, source: SourceText): void {
  let values = 0;
  let entries = 0;
  let offset = 0;
  for (const lexeme of new Lexer().lex(text)) {
    if (VALUE_STARTS.has(lexeme[0])) values++;
    else if (ENTRY_MARKERS.has(lexeme)) entries++;
    if (Math.max(values, entries) > DOCUMENT_LIMITS.nodes) throw tooManyNodes(source, offset);
    if (!LEXER_MARKS.has(lexeme)) offset += lexeme.length;
  }
}

const SCALAR_MARK = "\x1f";
const LEXER_MARKS = new Set([SCALAR_MARK, "\x02", "\x18"]);
const VALUE_STARTS = new Set<string | undefined>([SCALAR_MARK, '"', "'", "*", "[", "{"]);
const ENTRY_MARKERS = new Set(["-", ","]);

// The parser makes an Error for every tag it does not know, and capturing their stacks would dominate its time.
function withoutStackTraces<T>(work: () => T): T {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 0;
  try {
    return work();
  } finally {
    Error.stackTraceLimit = limit;
  }
}
