import { resolve } from "node:path";
import { CallError } from "../../functions/call-error.js";
import type { Channel } from "./channel.js";
import { type HostPlatform, handshake, type ShellInfo } from "./handshake.js";
import type { FileInfo } from "./host.js";
import { LocalStat } from "./local-stat.js";
import { quote } from "./quote.js";
import { replyText, Shell } from "./shell.js";
import { stat } from "./stat.js";
import { exitSudoShell, startSudoShell, sudoCommands } from "./sudo.js";
import type { ConnectionSettings, SessionOptions } from "./target.js";

/** The shell on one host, with its current user and working directory. */
export class HostConnection {
  /** The command that started the sudo shell, while there is one. */
  #sudoCommand: string | undefined;
  #sudoShell: ShellInfo | undefined;
  #directory: string | undefined;
  readonly #localStat = new LocalStat();

  private constructor(
    readonly shell: Shell,
    private readonly login: ShellInfo,
    private readonly isLocal: boolean,
  ) {}

  static async over(channel: Channel, isLocal: boolean): Promise<HostConnection> {
    const shell = new Shell(channel);
    return new HostConnection(shell, await handshake(shell, isLocal ? "local" : "remote"), isLocal);
  }

  get isOpen(): boolean {
    return this.shell.channel.isOpen;
  }

  get system(): HostPlatform {
    return this.login.system;
  }

  get loginPid(): number {
    return this.login.pid;
  }

  /** The working directory, if the present user cannot enter it. */
  get inaccessibleFolder(): string | undefined {
    return this.#sudoShell?.inaccessibleFolder ?? this.login.inaccessibleFolder;
  }

  /** Switches to the task's user and directory. Nothing is sent if the previous task had the same ones. */
  async enter({ sudo, directory }: SessionOptions, settings: ConnectionSettings): Promise<void> {
    const commands = sudo && (await sudoCommands(sudo));
    const mustMove = this.isLocal && directory !== this.#directory;
    if (!mustMove && commands?.first === this.#sudoCommand) return;
    if (this.#sudoCommand !== undefined) await exitSudoShell(this.shell);
    this.#sudoCommand = undefined;
    this.#sudoShell = undefined;
    // The login user changes directory, because the sudo user may not be allowed through its parents.
    if (mustMove) await this.#moveTo(directory, settings);
    if (commands === undefined) return;
    try {
      await startSudoShell(this.shell, commands, settings);
      this.#sudoShell = await handshake(this.shell, "elevated");
      this.#sudoCommand = commands.first;
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  stat(path: string, sizeToHash: number | undefined): Promise<FileInfo | null> {
    const viaShell = (): Promise<FileInfo | null> => stat(this.shell, path, sizeToHash);
    return this.isLocal && this.#sudoCommand === undefined
      ? this.#localStat.stat(path, sizeToHash, viaShell)
      : viaShell();
  }

  /** The shell, for an operation that may change the host. Cached account names are dropped. */
  forChange(): Shell {
    this.#localStat.forget();
    return this.shell;
  }

  close(): Promise<void> {
    return this.shell.channel.end();
  }

  /** Closes, after telling the host to stop the command that it is running. */
  stopCommand(): Promise<void> {
    void this.shell.channel.send("stop\n");
    return this.close();
  }

  /** Closes without stopping the running command. A local shell is the command's parent, so it is left alive. */
  leaveCommand(): Promise<void> {
    return this.isLocal ? this.shell.channel.abandon() : this.shell.channel.kill();
  }

  async #moveTo(directory: string, settings: ConnectionSettings): Promise<void> {
    const reply = await this.shell.request(`cd -P ${quote(resolve(settings.directory, directory))} 2>&1`);
    if (reply.status !== 0) throw new CallError("cannot enter the working directory", { detail: replyText(reply) });
    this.#directory = directory;
  }
}
