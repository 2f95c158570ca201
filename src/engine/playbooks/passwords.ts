import { failure } from "../../diagnostics/diagnostic.js";
import type { ConnectionSettings } from "../../playbooks/connections/target.js";
import type { PlaybookOptions } from "../options.js";
import type { Run } from "../run.js";

export type Passwords = Pick<ConnectionSettings, "loginPassword" | "sudoPassword">;

/** A sudo password that was not given is asked for once, when the first host wants it. */
export async function readPasswords(
  run: Run,
  { askLoginPassword, askSudoPassword }: PlaybookOptions,
): Promise<Passwords> {
  const loginPassword = askLoginPassword ? await ask(run, "SSH", true) : undefined;
  const given = askSudoPassword ? await ask(run, "sudo", true) : run.sudoPassword;
  let sudo: Promise<string | undefined> | undefined;
  return {
    loginPassword,
    sudoPassword() {
      sudo ??= given === undefined ? ask(run, "sudo", false) : Promise.resolve(given);
      return sudo;
    },
  };
}

async function ask(run: Run, purpose: "SSH" | "sudo", required: boolean): Promise<string | undefined> {
  const answer = await run.ask({ type: "password", message: `${purpose} password:`, for: purpose, required });
  if (typeof answer === "string") return answer;
  if (run.isStopped) throw failure("cancelled", "Cancelled.");
  if (!required) return undefined;
  throw failure("no-password", `The ${purpose} password was asked for, and none was given.`, {
    hint: "Give open an io.request that answers with it.",
  });
}
