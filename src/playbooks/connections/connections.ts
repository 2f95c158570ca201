import { setMaxListeners } from "node:events";
import { failure } from "../../diagnostics/diagnostic.js";
import { systemClock } from "../../host/clock.js";
import type { Connection } from "./connection.js";
import { Dialer } from "./dialer.js";
import type { Host } from "./host.js";
import type { HostMemory } from "./left-running.js";
import { Queue } from "./queue.js";
import type { Access, ConnectionSettings, Target } from "./target.js";
import { Visit } from "./visit.js";

const DEFAULT_MOST_OPEN = 256;

interface Line extends HostMemory {
  readonly uses: Queue;
  /** While it has one, it holds one of the places under the cap. */
  connection?: Connection | undefined;
}

/** The connections of one run: one for each target, opened on first use, and never more than the cap. */
export class Connections {
  readonly #lines = new Map<string, Line>();
  /** Those with a connection that nothing is using, the most recently used last. */
  readonly #idle = new Set<Line>();
  readonly #waitingForPlace: (() => void)[] = [];
  readonly #aborting = new AbortController();
  readonly #dialer: Dialer;
  private readonly settings: ConnectionSettings;
  #freePlaces: number;

  constructor(given: Omit<ConnectionSettings, "directory" | "clock"> & Partial<ConnectionSettings>) {
    const settings = { directory: ".", clock: systemClock, ...given };
    this.settings = settings;
    this.#freePlaces = Math.max(1, settings.mostOpen ?? DEFAULT_MOST_OPEN);
    setMaxListeners(0, this.#aborting.signal);
    this.#dialer = new Dialer(settings, this.#aborting.signal);
  }

  /** Connects if need be, and runs `work`. Uses of one target take turns, so `work` must not wait for another. */
  use<Result>(target: Target, access: Access, work: (host: Host) => Promise<Result>): Promise<Result> {
    const { signal } = this.#aborting;
    const line = this.#lineTo(target);
    return line.uses.add(async () => {
      signal.throwIfAborted();
      this.#idle.delete(line);
      const visit = new Visit(target.name, await this.#connect(line, target), this.settings, line);
      const stop = (): void => visit.stop(signal.reason);
      signal.addEventListener("abort", stop);
      try {
        signal.throwIfAborted();
        return await visit.run(access, work);
      } finally {
        signal.removeEventListener("abort", stop);
        this.#idle.add(line);
        this.#waitingForPlace.shift()?.();
      }
    });
  }

  /** Closes every connection, after the uses that were already asked for. A later use connects again. */
  async close(): Promise<void> {
    await Promise.all(Array.from(this.#lines.values(), (line) => line.uses.add(() => this.#disconnect(line))));
    this.#dialer.removeFiles();
  }

  /** Stops what is running on the hosts and closes. Uses that are pending, and all later ones, reject. */
  abort(): Promise<void> {
    this.#aborting.abort(failure("interrupted", "interrupted"));
    for (const resume of this.#waitingForPlace.splice(0)) resume();
    return this.close();
  }

  #lineTo({ name, ssh }: Target): Line {
    const key = JSON.stringify([name, ssh?.hostname, ssh?.user, ssh?.port, ssh?.keyFile, ssh?.keyComment]);
    const line = this.#lines.get(key) ?? { uses: new Queue() };
    this.#lines.set(key, line);
    return line;
  }

  async #connect(line: Line, target: Target): Promise<Connection> {
    if (line.connection?.isOpen) return line.connection;
    await this.#disconnect(line);
    await this.#takePlace();
    try {
      line.connection = await this.#dialer.dial(target);
      return line.connection;
    } catch (error) {
      this.#freePlace();
      throw error;
    }
  }

  async #disconnect(line: Line): Promise<void> {
    if (line.connection === undefined) return;
    await this.#closeKeepingPlace(line);
    this.#freePlace();
  }

  async #closeKeepingPlace(line: Line): Promise<void> {
    const { connection } = line;
    line.connection = undefined;
    this.#idle.delete(line);
    await connection?.close();
  }

  async #takePlace(): Promise<void> {
    while (this.#freePlaces === 0) {
      this.#aborting.signal.throwIfAborted();
      // Hosts are visited in a cycle, so the one that was used last is needed last.
      const idle = [...this.#idle];
      const spare = idle.find(({ connection }) => !connection?.isOpen) ?? idle.at(-1);
      if (spare !== undefined) return this.#closeKeepingPlace(spare);
      await new Promise<void>((resume) => this.#waitingForPlace.push(resume));
    }
    this.#freePlaces--;
  }

  #freePlace(): void {
    this.#freePlaces++;
    this.#waitingForPlace.shift()?.();
  }
}
