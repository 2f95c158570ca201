import { characterCount } from "./text.js";

/** One %… of a format, with its stars filled in. */
export interface Directive {
  /** The letter that ends the directive. */
  conversion: string;
  /** Any of `-+ 0#`. */
  flags: string;
  width: number | undefined;
  precision: number | undefined;
}

export function padWithSpaces(text: string, { flags, width }: Directive): string {
  if (width === undefined) return text;
  const spaces = " ".repeat(Math.max(0, width - characterCount(text)));
  return flags.includes("-") ? text + spaces : spaces + text;
}

export function signOf(isNegative: boolean, { flags }: Directive): string {
  return isNegative ? "-" : flags.includes("+") ? "+" : flags.includes(" ") ? " " : "";
}

/** `lead` is the sign and prefix, which the 0 flag's padding goes after. */
export function padNumber(lead: string, digits: string, directive: Directive, fill = "0"): string {
  const { flags, width = 0 } = directive;
  if (!flags.includes("0") || flags.includes("-")) return padWithSpaces(lead + digits, directive);
  return lead + digits.padStart(width - lead.length, fill);
}
