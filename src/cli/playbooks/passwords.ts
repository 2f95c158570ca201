import { failure } from "../../diagnostics/diagnostic.js";
import type { ConnectionSettings } from "../../playbooks/connections/target.js";
import { canPrompt, promptHidden, readInputLines } from "../prompt.js";
import type { PlaybookOptions } from "./options.js";

/** On a terminal, a sudo password that was not given is asked for once, when the first host wants it. */
export async function readPasswords(
  { askLoginPassword, askSudoPassword }: PlaybookOptions,
  sudoFromEnvironment: string | undefined,
  pausedFor: (ask: () => Promise<string>) => Promise<string>,
): Promise<Pick<ConnectionSettings, "loginPassword" | "sudoPassword">> {
  const wanted = [askLoginPassword && "SSH", askSudoPassword && "sudo"].filter((kind) => typeof kind === "string");
  const answers = await ask(wanted);
  let sudo: Promise<string | undefined> | undefined;
  const given = askSudoPassword ? answers.at(-1) : sudoFromEnvironment || undefined;
  return {
    loginPassword: askLoginPassword ? answers[0] : undefined,
    sudoPassword() {
      sudo ??=
        given === undefined && canPrompt() ? pausedFor(() => promptHidden("sudo password:")) : Promise.resolve(given);
      return sudo;
    },
  };
}

async function ask(kinds: readonly string[]): Promise<string[]> {
  if (kinds.length === 0) return [];
  const answers: string[] = [];
  if (!canPrompt()) answers.push(...(await readInputLines(kinds.length)));
  else for (const kind of kinds) answers.push(await promptHidden(`${kind} password:`));
  if (answers.length === kinds.length) return answers;
  throw failure("no-password", `Standard input ended before the ${kinds[answers.length]} password.`, {
    hint: "Send one line for each password, the SSH one first.",
  });
}
