import { withoutUrlTokens } from "../../diagnostics/address-passwords.js";
import { type Diagnostic, KombustionError } from "../../diagnostics/diagnostic.js";
import type { Task } from "../language/model.js";
import { CallError, NOT_YET } from "../modules/contract.js";

export const WITHHELD = "(withheld, as the task used a secret)";

/** Whether the module's output may quote a package repository's address, which may have a token in its path. */
export const quotesRepositories = (tag: string): boolean => /^(apt|dnf|yum|zypper|pacman|\w+_repository)$/.test(tag);

/** The diagnostics for a task's failure. If the task used a secret, the host's output is withheld. */
export function explainFailure(error: unknown, { tag, place }: Task, isSecret = false): Diagnostic[] {
  if (error instanceof KombustionError) {
    return error.diagnostics.map((found) => {
      if (found.file !== undefined) return found;
      const isClause = CONNECTION_CODES.includes(found.code);
      return { ...found, ...place, message: isClause ? `${tag}: ${withFullStop(found.message)}` : found.message };
    });
  }
  if (!(error instanceof CallError)) throw error;
  const { code, detail, hint } = error.more;
  const suffix = detail === undefined ? "" : `\n${isSecret ? WITHHELD : detail}`;
  const message = `${tag}: ${withFullStop(error.message)}${suffix}`;
  return [
    {
      severity: "error",
      code: code === undefined || code === NOT_YET ? "task-failed" : code,
      message: quotesRepositories(tag) ? withoutUrlTokens(message) : message,
      hint,
      ...place,
    },
  ];
}

const withFullStop = (text: string): string => (/[.!?]$|\n/.test(text) ? text : `${text}.`);

/** A connection's errors are clauses, like a module's, and so get the task's tag in front. */
const CONNECTION_CODES = ["unreachable", "task-timeout", "sudo", "interrupted"];
