import { type Diagnostic, failure } from "../../diagnostics/diagnostic.js";
import type { Clock } from "../../host/clock.js";
import { quote } from "./quote.js";
import type { Shell } from "./shell.js";
import { renderTemplate } from "./sudo-template.js";
import type { ConnectionSettings, SudoOptions } from "./target.js";

const TIMEOUT_SECONDS = 60;
const GREETING = "kombustion-elevated";
const ANSWER = "kombustion-proceed";
const PROMPT = "kombustion-password:";
const PASSWORD_HINT = "Give it with --ask-sudo-password, or in the variable KOMBUSTION_SUDO_PASSWORD.";

/** The hints for the refusals whose cause is on the host. */
const MENDABLE = {
  program: "Install it on the host, or set `sudo_template` to a program that is there.",
  tty: "Turn off `requiretty` for this user in the host's sudoers.",
  user: "Create the user first.",
  rule: "The login user must be allowed to run `sh` as that user.",
};

/**
 * The command that sudo runs becomes a shell only after the controller answers its greeting. So a password that was
 * left on its input is never run. It has no `$`, which `sudo -i` would expand.
 *
 * `split` puts empty quotes in a word, so that an error which quotes the command is not taken for the greeting.
 */
const split = (word: string): string => word.replace("-", '""-');
const NESTED_SHELL = `sh -c 'echo ${split(GREETING)}; head -n 1 | grep ${split(ANSWER)} && exec sh'`;

/** The commands that start a shell as another user. */
interface SudoCommands {
  readonly user: string;
  readonly first: string;
  /** Tried when `first` says that it needs a password. A custom template has no second command. */
  readonly withPassword?: string;
}

export async function sudoCommands({ user, template }: SudoOptions): Promise<SudoCommands> {
  if (template !== undefined) return { user, first: await renderTemplate(template, user, NESTED_SHELL) };
  const sudo = (options: string): string => `sudo ${options} -H -u ${quote(user)} ${NESTED_SHELL}`;
  return { user, first: sudo("-n"), withPassword: sudo(`-S -p ${PROMPT}`) };
}

type SudoEvent = { readonly is: "ready" | "prompt" | "silent" } | { readonly is: "left"; readonly text: string };

/** One run of the sudo command. `next` waits for its next event. */
class SudoAttempt {
  #text = "";
  #greeted = false;
  #report: (event: SudoEvent) => void = () => {};
  readonly #exited: Promise<SudoEvent>;

  constructor(
    private readonly shell: Shell,
    private readonly clock: Clock,
    command: string,
  ) {
    const { channel } = shell;
    channel.onText = (text) => this.#onText(text);
    // sudo must speak English, because its text is the only sign that it wants a password.
    shell.send(`(k_as_found; export LANGUAGE=en; eval ${quote(command)}) 2>&1; k_done left`);
    this.#exited = channel.peek().then(({ body }) => ({ is: "left", text: body.toString() }));
  }

  get greeted(): boolean {
    return this.#greeted;
  }

  async next(): Promise<SudoEvent> {
    const cancelDeadline = this.clock.after(TIMEOUT_SECONDS * 1000, () => this.#report({ is: "silent" }));
    const reported = new Promise<SudoEvent>((resolve) => {
      this.#report = resolve;
    });
    return Promise.race([this.#exited, reported]).finally(cancelDeadline);
  }

  #onText(text: string): void {
    this.#text = (this.#text + text).slice(-1000);
    if (this.#greeted) {
      if (this.#text.includes(`${ANSWER}\n`)) this.#report({ is: "ready" });
    } else if (this.#text.includes(`${GREETING}\n`)) {
      this.#greeted = true;
      void this.shell.channel.send(`${ANSWER}\n`);
    } else if (/password[^\n]*: ?$/i.test(this.#text)) {
      this.#text = "";
      this.#report({ is: "prompt" });
    }
  }
}

/** Starts a shell as another user inside the login shell. After a failure the connection must be ended. */
export async function startSudoShell(
  shell: Shell,
  commands: SudoCommands,
  { sudoPassword, clock }: ConnectionSettings,
): Promise<void> {
  const refuse = (reason: string, hint?: string): Error =>
    failure("sudo", `cannot become ${commands.user}: ${reason}`, { hint });
  const askForPassword = async (): Promise<string> => {
    const password = await sudoPassword?.();
    if (password === undefined) throw refuse("sudo needs a password", PASSWORD_HINT);
    if (/[\n\r\0]/.test(password)) throw refuse("a sudo password must be one line", PASSWORD_HINT);
    return password;
  };

  try {
    let attempt = new SudoAttempt(shell, clock, commands.first);
    let event = await attempt.next();
    let password: string | undefined;
    if (event.is === "left" && commands.withPassword && /(password|authentication) is required/.test(event.text)) {
      await shell.channel.next();
      password = await askForPassword();
      attempt = new SudoAttempt(shell, clock, commands.withPassword);
      event = await attempt.next();
    }
    if (event.is === "prompt") {
      password ??= await askForPassword();
      void shell.channel.send(`${password}\n`);
      event = await attempt.next();
    }
    if (event.is === "prompt") throw refuse("the sudo password is wrong", PASSWORD_HINT);
    if (event.is === "silent")
      throw refuse(`no answer in ${TIMEOUT_SECONDS} seconds`, "It may be waiting at a prompt other than a password's.");
    if (event.is !== "left") return;
    if (attempt.greeted) {
      throw refuse(
        "the sudo_template does not pass its standard input on to the command",
        `Do not pipe a password into it. ${PASSWORD_HINT}`,
      );
    }
    const text = event.text.replaceAll(PROMPT, "").trim();
    throw refuse(text || "the command ended without a word", hintFor(text));
  } finally {
    shell.channel.onText = undefined;
  }
}

/** Whether a task could remove the cause, as by creating the user. A password is for the user to give. */
export const isMendableRefusal = ({ code, hint }: Diagnostic): boolean =>
  code === "sudo" && hint !== undefined && Object.values(MENDABLE).includes(hint);

function hintFor(text: string): string | undefined {
  if (/not found/.test(text)) return MENDABLE.program;
  if (/must have a tty/.test(text)) return MENDABLE.tty;
  if (/terminal is required/.test(text))
    return `Add -S to sudo in the sudo_template, so that it can take a password. ${PASSWORD_HINT}`;
  if (/incorrect password|Authentication fail/i.test(text)) return `Check the password. ${PASSWORD_HINT}`;
  if (/unknown user|does not exist/.test(text)) return MENDABLE.user;
  return MENDABLE.rule;
}

/** Returns to the login shell. */
export async function exitSudoShell(shell: Shell): Promise<void> {
  shell.send("exit 0");
  await shell.channel.next();
}
