import picocolors from "picocolors";
import { type Diagnostic, formatPlace, type Place } from "../diagnostics/diagnostic.js";

const WIDEST_EXCERPT = 140;
const MOST_PER_SEVERITY = 200;
const ALWAYS_SHOWN = ["notice", "debug"];

export const isTerminal = (stream: NodeJS.WriteStream = process.stderr): boolean =>
  stream.isTTY === true && process.env.TERM !== "dumb";

export const colours = (stream: NodeJS.WriteStream = process.stderr): ReturnType<typeof picocolors.createColors> =>
  picocolors.createColors(isTerminal(stream) && !process.env.NO_COLOR);

let hide = (text: string): string => text;

/** From now on, everything that is printed also goes through `mask`. */
export function maskOutput(mask: (text: string) => string): void {
  const earlier = hide;
  hide = (text) => mask(earlier(text));
}

/** Text from files and plugins must not be able to steer the terminal. */
export function printable(text: string): string {
  return hide(text).replace(/(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, "\ufffd");
}

let liveLines: readonly string[] = [];

/** On a terminal, replaces the lines that stay at the bottom while work goes on. Elsewhere it does nothing. */
export function showLiveLines(lines: readonly string[]): void {
  if (!isTerminal()) return;
  const { columns, rows } = process.stderr;
  const erase = liveLines.length > 0 ? `\x1b[${liveLines.length}A\x1b[J` : "";
  // A line that wrapped or scrolled away could not be erased.
  liveLines = lines.slice(0, (rows || 24) - 1).map((line) =>
    printable(line)
      .replace(/\s/g, " ")
      .slice(0, (columns || 80) - 1),
  );
  process.stderr.write(erase + liveLines.map((line) => `${line}\n`).join(""));
}

function writeAboveLiveLines(text: string): void {
  const shown = liveLines;
  showLiveLines([]);
  process.stderr.write(text);
  showLiveLines(shown);
}

/** What a command did. It goes to stderr, which leaves stdout to results. */
export function printStatus(line: string): void {
  writeAboveLiveLines(`${printable(line)}\n`);
}

/** A result for people to read. `paint` colours each line. */
export function printResult(text: string, paint = (line: string): string => line): void {
  process.stdout.write(`${printable(text).split("\n").map(paint).join("\n")}\n`);
}

/** For lines that have been through `printable`, around words of our own that a short secret must not blank out. */
export function printPrepared(text: string): void {
  process.stdout.write(`${text}\n`);
}

// Masking one of these would break the format, and show that a secret is that very word.
const OWN_WORDS = /^(action|status|outcome|source|severity|code|kind|type|region|account|stack|time|oldResource)$/;

export function maskedJson(result: unknown, indent = 2): string {
  const masked = (key: string, value: unknown): unknown =>
    typeof value === "string" && !OWN_WORDS.test(key) ? hide(value) : value;
  return JSON.stringify(result, masked, indent);
}

export function printJson(result: unknown, indent = 2): void {
  process.stdout.write(`${maskedJson(result, indent)}\n`);
}

export function printDiagnostics(diagnostics: readonly Diagnostic[], verbose: boolean): void {
  const counts = { error: 0, warning: 0, note: 0 };
  const shown = new Set<string>();
  for (const diagnostic of diagnostics) {
    const { severity } = diagnostic;
    if (severity === "note" && !verbose && !ALWAYS_SHOWN.includes(diagnostic.code)) continue;
    if (severity !== "note" && !verbose && counts[severity] >= MOST_PER_SEVERITY) {
      counts[severity]++;
      continue;
    }
    // An alias or a loop can repeat one fault word for word.
    const text = formatDiagnostic(diagnostic);
    if (severity !== "note" && shown.has(text)) continue;
    shown.add(text);
    counts[severity]++;
    writeAboveLiveLines(text);
  }
  for (const severity of ["warning", "error"] as const) {
    const hidden = verbose ? 0 : counts[severity] - MOST_PER_SEVERITY;
    if (hidden > 0) printStatus(`… and ${hidden} more ${severity}s, which --verbose shows.`);
  }
}

function formatDiagnostic(diagnostic: Diagnostic): string {
  const { severity, code, message, hint, related = [], trace = [] } = diagnostic;
  const { bold, cyan, dim, red, yellow } = colours();
  // Indented, so that a plugin's text cannot pass for a line of its own in a CI log.
  const indented = (text: string): string => printable(text).replaceAll("\n", "\n  | ");
  // Its text is CUE between markers, to be copied into a test.
  if (code === "debug") return `${printable(message)}\n`;
  if (severity === "note") return `${dim(code === "notice" ? "notice:" : "note:")} ${indented(message)}\n`;
  const lines = [
    `${bold((severity === "error" ? red : yellow)(`${severity}:`))} ${indented(message)} ${dim(`[${code}]`)}`,
    ...formatExcerpt(diagnostic),
    ...related.flatMap((place) => [`  ${indented(place.message)}`, ...formatExcerpt(place)]),
    ...trace.map((frame) => dim(`    at ${indented(frame)}`)),
    ...(hint === undefined ? [] : [`  ${cyan("hint:")} ${indented(hint)}`]),
  ];
  return `${lines.join("\n")}\n\n`;
}

function formatExcerpt(place: Place): string[] {
  const { file, line, column = 1, sourceLine } = place;
  if (file === undefined) return [];
  const { dim } = colours();
  const heading = `  ${dim("-->")} ${printable(formatPlace(place))}`;
  if (sourceLine === undefined) return [heading];
  // A minified file may be all one line.
  const start = sourceLine.length > WIDEST_EXCERPT ? Math.max(0, column - WIDEST_EXCERPT / 2) : 0;
  const excerpt = printable(sourceLine)
    .slice(start, start + WIDEST_EXCERPT)
    .replaceAll("\t", " ");
  const gutter = String(line).padStart(4);
  const caret = `${" ".repeat(Math.max(0, Math.min(column - 1 - start, excerpt.length)))}^`;
  return [heading, `${dim(`${gutter} |`)} ${excerpt}`, `${dim(`${" ".repeat(gutter.length)} |`)} ${caret}`];
}

export const oneLine = (text: string): string => printable(text).replaceAll("\n", "\\n");

/** In quotes only where it is empty, or its ends would not be seen. */
export const quoted = (text = ""): string => (text === "" || text.trim() !== text ? JSON.stringify(text) : text);
