import { resolve } from "node:path";
import { Refusal } from "../../functions/core/declare.js";
import type { Channel } from "./channel.js";
import { type Greeting, handshake, type System } from "./handshake.js";
import type { Inspected } from "./host.js";
import { LocalStat } from "./local-stat.js";
import { quote } from "./quote.js";
import { Shell, wordsOf } from "./shell.js";
import { stat } from "./stat.js";
import { elevate, leave, sudoCommands } from "./sudo.js";
import type { Access, ConnectionSettings } from "./target.js";

/** One host's shell, and which user and directory it is in now. */
export class Connection {
  /** The command that started the nested shell, while there is one. */
  #elevatedBy: string | undefined;
  #elevated: Greeting | undefined;
  #directory: string | undefined;
  readonly #localStat = new LocalStat();

  private constructor(
    readonly shell: Shell,
    private readonly login: Greeting,
    private readonly isLocal: boolean,
  ) {}

  static async over(channel: Channel, isLocal: boolean): Promise<Connection> {
    const shell = new Shell(channel);
    return new Connection(shell, await handshake(shell, isLocal ? "local" : "remote"), isLocal);
  }

  get isOpen(): boolean {
    return this.shell.channel.isOpen;
  }

  get system(): System {
    return this.login.system;
  }

  get loginPid(): number {
    return this.login.pid;
  }

  /** The working directory, if the present user cannot enter it. */
  get closedFolder(): string | undefined {
    return this.#elevated?.closedFolder ?? this.login.closedFolder;
  }

  /** Costs nothing if the last task had the same access. */
  async enter({ sudo, directory }: Access, settings: ConnectionSettings): Promise<void> {
    const commands = sudo && (await sudoCommands(sudo));
    const mustMove = this.isLocal && directory !== this.#directory;
    if (!mustMove && commands?.first === this.#elevatedBy) return;
    if (this.#elevatedBy !== undefined) await leave(this.shell);
    this.#elevatedBy = undefined;
    this.#elevated = undefined;
    // As the login user, since the other may have no way there.
    if (mustMove) await this.#moveTo(directory, settings);
    if (commands === undefined) return;
    try {
      await elevate(this.shell, commands, settings);
      this.#elevated = await handshake(this.shell, "elevated");
      this.#elevatedBy = commands.first;
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  stat(path: string, sizeToHash: number | undefined): Promise<Inspected | null> {
    const viaShell = (): Promise<Inspected | null> => stat(this.shell, path, sizeToHash);
    return this.isLocal && this.#elevatedBy === undefined
      ? this.#localStat.stat(path, sizeToHash, viaShell)
      : viaShell();
  }

  /** The shell, for anything that may change the host. */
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

  /** Closes without waiting for the command that is running. A local shell is the command's parent, and is spared. */
  leaveCommand(): Promise<void> {
    return this.isLocal ? this.shell.channel.abandon() : this.shell.channel.kill();
  }

  async #moveTo(directory: string, settings: ConnectionSettings): Promise<void> {
    const reply = await this.shell.request(`cd -P ${quote(resolve(settings.directory, directory))} 2>&1`);
    if (reply.status !== 0) throw new Refusal("cannot enter the working directory", { detail: wordsOf(reply) });
    this.#directory = directory;
  }
}
