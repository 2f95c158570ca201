import { failure } from "../../diagnostics/diagnostic.js";
import { quote } from "./quote.js";
import type { SudoOptions } from "./target.js";

const USER = "kombustion0user0placeholder";
const COMMAND = "kombustion0command0placeholder";

/** A quoted string, an escaped character, or a run of anything else. */
const PIECE = /'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^'"\\]+|./gs;

const refuse = (message: string, hint?: string): Error => failure("sudo", message, { hint });

function escapeIn(piece: string, text: string): string {
  if (piece.startsWith("'")) return quote(text).slice(1, -1);
  return text.replace(/[$`"\\]/g, "\\$&");
}

/** The shell text that runs `command` through a custom template, with each value escaped for the place it lands in. */
export async function renderTemplate(
  template: NonNullable<SudoOptions["template"]>,
  user: string,
  command: string,
): Promise<string> {
  if (user.startsWith("-")) throw refuse("the name of a sudo user cannot start with a dash");
  // A plain name needs no escaping, so the template's helpers and conditions can see it.
  const text = await template(/^[\w.@-]+$/.test(user) ? user : USER, COMMAND);
  if (!text.includes(COMMAND)) throw refuse("the sudo_template does not use {{jet_command}}");
  return text.replace(PIECE, (piece) => {
    if (piece === "'" || piece === '"') throw refuse("the sudo_template has a quote that is not closed");
    const isQuoted = /^['"]/.test(piece);
    // A user name in quotes with other words is probably part of a script, which a second shell would read again.
    if (piece.includes(USER) && (isQuoted ? /\s/.test(piece) : piece.includes("`"))) {
      throw refuse(
        "the sudo user's name has shell syntax in it, and the sudo_template puts it inside another command",
        "Make {{jet_sudo_user}} a word of its own.",
      );
    }
    return piece.replace(new RegExp(`${USER}|${COMMAND}`, "g"), (placeholder) => {
      if (isQuoted) return escapeIn(piece, placeholder === USER ? user : command);
      return placeholder === USER ? quote(user) : command;
    });
  });
}
