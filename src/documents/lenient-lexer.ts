import { Lexer } from "yaml";

// The yaml package has no option for this, and its lexer decides where brackets and quotes end before any public hook
// runs. So three private methods are wrapped, on one lexer object that is used only after a strict parse has failed.
// package.json pins the package's exact version, and the build bundles it. After an upgrade, run test/documents.

type LexerMethod<Result> = () => Generator<string, Result>;

/** The private members of the `yaml` package's lexer that are used here. */
interface LexerInternals {
  indentNext: number;
  flowLevel: number;
  charAt(offset: number): string | undefined;
  parseFlowCollection: LexerMethod<unknown>;
  parseQuotedScalar: LexerMethod<unknown>;
  pushIndicators: LexerMethod<number>;
}

/**
 * A lexer that accepts two things which CloudFormation accepts and YAML 1.2 forbids: lines inside brackets or quotes at
 * any indentation, and a bare dash in a flow list, as in `!Join [-, […]]`.
 */
export function lenientLexer(): Lexer {
  const lexer = new Lexer();
  const internals = lexer as unknown as LexerInternals;
  for (const name of ["parseFlowCollection", "parseQuotedScalar"] as const) {
    const step = internals[name].bind(lexer);
    internals[name] = function* () {
      const { indentNext } = internals;
      internals.indentNext = 0;
      const result = yield* step();
      internals.indentNext = indentNext;
      return result;
    };
  }
  const pushIndicators = internals.pushIndicators.bind(lexer);
  internals.pushIndicators = function* () {
    const isBareDash =
      internals.flowLevel > 0 && internals.charAt(0) === "-" && /[,\]}]/.test(internals.charAt(1) ?? "");
    return isBareDash ? 0 : yield* pushIndicators();
  };
  return lexer;
}
