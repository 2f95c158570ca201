import { failure } from "../diagnostics/diagnostic.js";
import type { Answer, Question } from "../engine/events.js";
import { canPrompt, prompt, promptHidden } from "./prompt.js";
import type { System } from "./system.js";
import { printable } from "./views/text.js";

/** Puts one of the engine's questions to the person at the terminal. Throws if it needs an answer and there is none. */
export async function ask(question: Question, system: System): Promise<Answer> {
  const message = printable(question.message);
  const hasTerminal = canPrompt(system);
  switch (question.type) {
    case "confirm":
      if (hasTerminal) return confirmOnInput(system, message);
      throw failure("not-confirmed", `There is no terminal to ask on: ${message}`, { hint: "Pass --yes to agree." });
    case "mfa-code":
      if (hasTerminal) return prompt(system, message);
      throw failure("no-mfa-code", `${question.device} needs an MFA code, and there is no terminal to ask on.`, {
        hint: "Set TOKEN to the code.",
      });
    case "password":
      return hasTerminal ? promptHidden(system, message) : undefined;
  }
}

export async function confirmOnInput(system: System, message: string): Promise<boolean> {
  return /^y(es)?$/i.test(await prompt(system, `${message} [y/N]`));
}
