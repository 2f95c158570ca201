/** Where in a file something is. Lines and columns count from 1. */
export interface Place {
  readonly file?: string;
  readonly line?: number;
  readonly column?: number;
  /** The text of that line. Absent where it may hold a secret. */
  readonly sourceLine?: string;
}

/** One thing to tell the user. The command line shows a note only under `--verbose`, unless its code is `notice`. */
export interface Diagnostic extends Place {
  readonly severity: "error" | "warning" | "note";
  /** Stable across releases, unlike the message. */
  readonly code: string;
  readonly message: string;
  /** What to do about it. */
  readonly hint?: string;
  /** Other places involved, such as the plugin's own source line. */
  readonly related?: readonly (Place & { readonly message: string })[];
  /** Frames of a plugin's own code, innermost first. */
  readonly trace?: readonly string[];
}

/** Thrown when work cannot go on. It carries every diagnostic found up to then, with at least one error. */
export class KombustionError extends Error {
  override readonly name = "KombustionError";
  readonly diagnostics: readonly Diagnostic[];

  constructor(diagnostics: readonly Diagnostic[]) {
    super(
      diagnostics
        .filter(({ severity }) => severity === "error")
        .map((diagnostic) => [formatPlace(diagnostic), diagnostic.message].filter(Boolean).join(": "))
        .join("\n"),
    );
    this.diagnostics = diagnostics;
  }
}

export type DiagnosticDetails = Omit<Diagnostic, "severity" | "code" | "message">;

export function failure(code: string, message: string, details?: DiagnosticDetails): KombustionError {
  return new KombustionError([{ severity: "error", code, message, ...details }]);
}

/**
 * Gives `place` to each diagnostic of a `KombustionError` that has no file. Subclasses and other errors stay as they
 * are.
 */
export function withPlace(error: unknown, place: Place): unknown {
  if (!(error instanceof KombustionError) || error.constructor !== KombustionError) return error;
  return new KombustionError(
    error.diagnostics.map((found) => (found.file === undefined ? { ...found, ...place } : found)),
  );
}

export function formatPlace({ file, line, column }: Place): string {
  return [file, line, column].filter((part) => part !== undefined).join(":");
}
