import { type Diagnostic, formatPlace, type Place } from "../../diagnostics/diagnostic.js";
import { type Colours, printable } from "./text.js";

const WIDEST_EXCERPT = 140;
const MOST_PER_SEVERITY = 200;
const ALWAYS_SHOWN = ["notice", "debug"];

export function formatDiagnostics(diagnostics: readonly Diagnostic[], isVerbose: boolean, colours: Colours): string {
  const counts = { error: 0, warning: 0, note: 0 };
  const shown = new Set<string>();
  let all = "";
  for (const diagnostic of diagnostics) {
    const { severity } = diagnostic;
    if (severity === "note" && !isVerbose && !ALWAYS_SHOWN.includes(diagnostic.code)) continue;
    if (severity !== "note" && !isVerbose && counts[severity] >= MOST_PER_SEVERITY) {
      counts[severity]++;
      continue;
    }
    // An alias or a loop can repeat one fault word for word.
    const text = formatDiagnostic(diagnostic, colours);
    if (severity !== "note" && shown.has(text)) continue;
    shown.add(text);
    counts[severity]++;
    all += text;
  }
  for (const severity of ["warning", "error"] as const) {
    const hidden = isVerbose ? 0 : counts[severity] - MOST_PER_SEVERITY;
    if (hidden > 0) all += `… and ${hidden} more ${severity}s, which --verbose shows.\n`;
  }
  return all;
}

function formatDiagnostic(diagnostic: Diagnostic, colours: Colours): string {
  const { severity, code, message, hint, related = [], trace = [] } = diagnostic;
  const { bold, cyan, dim, red, yellow } = colours;
  // Later lines are indented, so that a plugin's text cannot pass for a line of its own in a CI log.
  const indented = (text: string): string => printable(text).replaceAll("\n", "\n  | ");
  // A debug note is CUE between markers, to be copied into a test.
  if (code === "debug") return `${printable(message)}\n`;
  if (severity === "note") return `${dim(code === "notice" ? "notice:" : "note:")} ${indented(message)}\n`;
  const lines = [
    `${bold((severity === "error" ? red : yellow)(`${severity}:`))} ${indented(message)} ${dim(`[${code}]`)}`,
    ...formatExcerpt(diagnostic, colours),
    ...related.flatMap((place) => [`  ${indented(place.message)}`, ...formatExcerpt(place, colours)]),
    ...trace.map((frame) => dim(`    at ${indented(frame)}`)),
    ...(hint === undefined ? [] : [`  ${cyan("hint:")} ${indented(hint)}`]),
  ];
  return `${lines.join("\n")}\n\n`;
}

function formatExcerpt(place: Place, { dim }: Colours): string[] {
  const { file, line, column = 1, sourceLine } = place;
  if (file === undefined) return [];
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
