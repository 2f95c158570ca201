import { printable } from "./text.js";

/** A run of backticks longer than any in `text`, so that the text cannot close it. */
function fenceFor(text: string, least: number): string {
  const runs = text.match(/`+/g) ?? [];
  return "`".repeat(runs.reduce((longest, run) => Math.max(longest, run.length + 1), least));
}

/** Formats a name or value as inline code, where it cannot become markup or a mention. */
export function code(text: string): string {
  const line = printable(text).replace(/\s/g, " ");
  return `${fenceFor(line, 1)} ${line} ${fenceFor(line, 1)}`.replace(/^` ([^`]*) `$/, "`$1`");
}

/** `body` must have been through `printable`. */
export function fenced(language: string, body: string): string {
  const fence = fenceFor(body, 3);
  return `${fence}${language}\n${body}\n${fence}`;
}
