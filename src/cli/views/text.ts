import type picocolors from "picocolors";

export type Colours = ReturnType<typeof picocolors.createColors>;

/** Text from files and plugins must not be able to steer the terminal. */
export const printable = (text: string): string =>
  text.replace(/(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, "\ufffd");

export const oneLine = (text: string): string => printable(text).replaceAll("\n", "\\n");

/** Adds quotes only to a text that is empty, or whose ends would not be seen. */
export const quoted = (text = ""): string => (text === "" || text.trim() !== text ? JSON.stringify(text) : text);

/** Joins lines, and colours each by the mark in its first column. */
export function paintByMark(lines: readonly string[], { green, red, yellow }: Colours): string {
  const paints = new Map(Object.entries({ "+": green, "~": yellow, "!": red, "-": red }));
  return lines.map((line) => paints.get(line.charAt(0))?.(line) ?? line).join("\n");
}
