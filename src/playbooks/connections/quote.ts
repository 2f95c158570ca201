import { CallError } from "../../functions/call-error.js";

/** One shell word that means exactly `text`. */
export function quote(text: string): string {
  if (text.includes("\0")) throw new CallError("a command or a path cannot have a NUL character in it");
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** A path that no program can take for an option or an operator. */
export const asOperand = (path: string): string => (path.startsWith("/") || path.startsWith("./") ? path : `./${path}`);

/** A file's path as one shell word. */
export function quotePath(path: string): string {
  if (path === "") throw new CallError("a path cannot be empty");
  return quote(asOperand(path));
}
