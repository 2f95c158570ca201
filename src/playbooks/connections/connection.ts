import { resolve } from "node:path";
import { Refusal } from "../../functions/core/declare.js";
import type { Channel } from "./channel.js";
import { handshake, type System } from "./handshake.js";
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
  #directory: string | undefined;
  readonly #localStat = new LocalStat();

  private constructor(
    readonly shell: Shell,
    readonly system: System,
    private readonly isLocal: boolean,
  ) {}

  static async over(channel: Channel, isLocal: boolean): Promise<Connection> {
    const shell = new Shell(channel);
    return new Connection(shell, await handshake(shell, isLocal ? "local" : "remote"), isLocal);
  }

  get isOpen(): boolean {
    return this.shell.channel.isOpen;
  }

  /** Costs nothing if the last task had the same access. */
  async enter({ sudo, directory }: Access, settings: ConnectionSettings): Promise<void> {
    const commands = sudo && (await sudoCommands(sudo));
    const mustMove = this.isLocal && directory !== this.#directory;
    if (!mustMove && commands?.first === this.#elevatedBy) return;
    if (this.#elevatedBy !== undefined) await leave(this.shell);
    this.#elevatedBy = undefined;
    // As the login user, since the other may have no way there.
    if (mustMove) await this.#moveTo(directory);
    if (commands === undefined) return;
    try {
      await elevate(this.shell, commands, settings);
      await handshake(this.shell, "elevated");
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

  /** Also stops whatever is running. */
  close(): Promise<void> {
    return this.shell.channel.end();
  }

  async #moveTo(directory: string): Promise<void> {
    const reply = await this.shell.request(`cd -P ${quote(resolve(directory))} 2>&1`);
    if (reply.status !== 0) throw new Refusal("cannot enter the working directory", { detail: wordsOf(reply) });
    this.#directory = directory;
  }
}
