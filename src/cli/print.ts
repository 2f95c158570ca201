import picocolors from "picocolors";
import { withoutAddressPasswords } from "../diagnostics/address-passwords.js";
import { type Diagnostic, formatPlace, type Place } from "../diagnostics/diagnostic.js";

const WIDEST_EXCERPT = 140;
const MOST_PER_SEVERITY = 200;
// A server prints diagnostics for as long as it runs.
const MOST_IN_JSON = 10_000;
const ALWAYS_SHOWN = ["notice", "debug"];

export const isTerminal = (stream: NodeJS.WriteStream = process.stderr): boolean =>
  stream.isTTY === true && process.env.TERM !== "dumb";

export const colours = (stream: NodeJS.WriteStream = process.stderr): ReturnType<typeof picocolors.createColors> =>
  picocolors.createColors(isTerminal(stream) && !process.env.NO_COLOR);

type Mask = (text: string) => string;

/** Names and paths are never secret, results are masked where they are made, and a message may quote anything. */
const masks: Record<"names" | "results" | "messages", Mask[]> = { names: [], results: [], messages: [] };

const hide = (kind: keyof typeof masks, text: string): string => masks[kind].reduce((left, mask) => mask(left), text);

const hideInMessage = (text: string): string => withoutAddressPasswords(hide("messages", text));

/** From now on, everything that is printed also goes through `mask`. */
export function maskOutput(mask: Mask): void {
  for (const list of Object.values(masks)) list.push(mask);
}

/** The same for a run's secrets, which must not garble a result or a path that only happens to spell one. */
export function maskSecrets(secrets: { readonly mask: Mask; readonly maskWritten: Mask }): void {
  masks.results.push(secrets.maskWritten);
  masks.messages.push(secrets.mask);
}

/** Text from files and plugins must not be able to steer the terminal. */
export const withoutControls = (text: string): string =>
  text.replace(/(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, "\ufffd");

export const printable = (text: string): string => withoutControls(hide("results", text));

const printableMessage = (text: string): string => withoutControls(hideInMessage(text));

let liveLines: readonly string[] = [];

/** On a terminal, replaces the lines that stay at the bottom while work goes on. Elsewhere it does nothing. */
export function showLiveLines(lines: readonly string[]): void {
  if (!isTerminal()) return;
  const { columns, rows } = process.stderr;
  const erase = liveLines.length > 0 ? `\x1b[${liveLines.length}A\x1b[J` : "";
  // A line that wrapped or scrolled away could not be erased.
  liveLines = lines.slice(0, (rows || 24) - 1).map((line) =>
    printableMessage(line)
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
  writeAboveLiveLines(`${printableMessage(line)}\n`);
}

/** A result for people to read. `paint` colours each line. */
export function printResult(text: string, paint = (line: string): string => line): void {
  process.stdout.write(`${printable(text).split("\n").map(paint).join("\n")}\n`);
}

/** For lines that have been through `printable`, around words of our own that a short secret must not blank out. */
export function printPrepared(text: string): void {
  process.stdout.write(`${text}\n`);
}

/** The same on stderr, where stdout is for JSON. */
export function printPreparedStatus(text: string): void {
  writeAboveLiveLines(`${text}\n`);
}

// Masking one of these would break the format, and show that a secret is that very word.
const OWN_WORDS = /^(action|status|outcome|source|severity|code|kind|type|region|account|stack|time|oldResource)$/;
const NAMES = /^(file|logicalId|environment)$/;
const MESSAGES = /^(message|hint|sourceLine|reason|unseen)$/;

export function maskedJson(result: unknown, indent = 2): string {
  // Each of a stack's outputs is already whole or masked whole.
  const outputs = new Set<unknown>();
  function masked(this: unknown, key: string, value: unknown): unknown {
    if (key === "outputValues") outputs.add(value);
    if (typeof value !== "string" || OWN_WORDS.test(key) || outputs.has(this)) return value;
    return MESSAGES.test(key) ? hideInMessage(value) : hide(NAMES.test(key) ? "names" : "results", value);
  }
  return JSON.stringify(result, masked, indent);
}

let hasJson = false;

export function printJson(result: unknown, indent = 2): void {
  hasJson = true;
  process.stdout.write(`${maskedJson(result, indent)}\n`);
}

const printed: Diagnostic[] = [];

/** The errors and warnings of the run so far, for its JSON. `pending` are those that have not been printed. */
export function allDiagnostics(pending: readonly Diagnostic[] = []): Diagnostic[] {
  return [...printed, ...pending.filter(({ severity }) => severity !== "note")];
}

/** For a command that was asked for JSON and failed before it had any. It is one line, as some commands' JSON is. */
export function printFailureAsJson(): void {
  if (!hasJson) printJson({ diagnostics: allDiagnostics() }, 0);
}

export function printDiagnostics(diagnostics: readonly Diagnostic[], verbose: boolean): void {
  const counts = { error: 0, warning: 0, note: 0 };
  const shown = new Set<string>();
  for (const diagnostic of diagnostics) {
    const { severity } = diagnostic;
    if (severity !== "note" && printed.length < MOST_IN_JSON) printed.push(diagnostic);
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
  const indented = (text: string): string => printableMessage(text).replaceAll("\n", "\n  | ");
  // Its text is CUE between markers, to be copied into a test.
  if (code === "debug") return `${withoutControls(hide("messages", message))}\n`;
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
  const heading = `  ${dim("-->")} ${withoutControls(hide("names", formatPlace(place)))}`;
  if (sourceLine === undefined) return [heading];
  // A minified file may be all one line.
  const start = sourceLine.length > WIDEST_EXCERPT ? Math.max(0, column - WIDEST_EXCERPT / 2) : 0;
  const excerpt = printableMessage(sourceLine)
    .slice(start, start + WIDEST_EXCERPT)
    .replaceAll("\t", " ");
  const gutter = String(line).padStart(4);
  const caret = `${" ".repeat(Math.max(0, Math.min(column - 1 - start, excerpt.length)))}^`;
  return [heading, `${dim(`${gutter} |`)} ${excerpt}`, `${dim(`${" ".repeat(gutter.length)} |`)} ${caret}`];
}

export const oneLine = (text: string): string => printable(text).replaceAll("\n", "\\n");

/** In quotes only where it is empty, or its ends would not be seen. */
export const quoted = (text = ""): string => (text === "" || text.trim() !== text ? JSON.stringify(text) : text);
