import { setMaxListeners } from "node:events";
import { failure } from "../../diagnostics/diagnostic.js";
import type { HostConnection } from "./connection.js";
import { Dialer } from "./dialer.js";
import type { Host } from "./host.js";
import { HostSession } from "./host-session.js";
import type { LeftRunningState } from "./left-running.js";
import { Queue } from "./queue.js";
import type { ConnectionSettings, HostTarget, SessionOptions } from "./target.js";

const DEFAULT_MAX_CONNECTIONS = 256;

interface PoolEntry extends LeftRunningState {
  readonly queue: Queue;
  /** An entry with a connection holds one of the pool's slots. */
  connection?: HostConnection | undefined;
}

/** The connection pool of one run. Each target has one connection, opened on first use, up to a limit for all. */
export class Connections {
  readonly #entries = new Map<string, PoolEntry>();
  /** The entries whose connection is not in use, with the most recently used last. */
  readonly #idle = new Set<PoolEntry>();
  readonly #waitingForSlot: (() => void)[] = [];
  readonly #aborting = new AbortController();
  readonly #dialer: Dialer;
  #freeSlots: number;

  constructor(private readonly settings: ConnectionSettings) {
    this.#freeSlots = Math.max(1, settings.maxConnections ?? DEFAULT_MAX_CONNECTIONS);
    setMaxListeners(0, this.#aborting.signal);
    this.#dialer = new Dialer(settings);
  }

  /** Connects if need be, and runs `work`. Uses of one target take turns, so `work` must not wait for another. */
  use<Result>(
    target: HostTarget,
    sessionOptions: SessionOptions,
    work: (host: Host) => Promise<Result>,
  ): Promise<Result> {
    const ofRun = this.#aborting.signal;
    const signal = sessionOptions.signal === undefined ? ofRun : AbortSignal.any([ofRun, sessionOptions.signal]);
    const entry = this.#entryFor(target);
    return entry.queue.add(async () => {
      signal.throwIfAborted();
      this.#idle.delete(entry);
      const session = new HostSession(target.name, await this.#connect(entry, target, signal), this.settings, entry);
      const stop = (): void => session.stop(signal.reason);
      signal.addEventListener("abort", stop);
      try {
        signal.throwIfAborted();
        return await session.run(sessionOptions, work);
      } finally {
        signal.removeEventListener("abort", stop);
        this.#idle.add(entry);
        this.#waitingForSlot.shift()?.();
      }
    });
  }

  /** Closes every connection, after the uses that were already asked for. A later use connects again. */
  async close(): Promise<void> {
    await Promise.all(Array.from(this.#entries.values(), (entry) => entry.queue.add(() => this.#disconnect(entry))));
    this.#dialer.removeFiles();
  }

  /** Stops what is running on the hosts and closes. Uses that are pending, and all later ones, reject. */
  abort(): Promise<void> {
    this.#aborting.abort(failure("interrupted", "interrupted"));
    for (const resume of this.#waitingForSlot.splice(0)) resume();
    return this.close();
  }

  #entryFor({ name, ssh }: HostTarget): PoolEntry {
    const key = JSON.stringify([name, ssh?.hostname, ssh?.user, ssh?.port, ssh?.keyFile, ssh?.keyComment]);
    const entry = this.#entries.get(key) ?? { queue: new Queue() };
    this.#entries.set(key, entry);
    return entry;
  }

  async #connect(entry: PoolEntry, target: HostTarget, signal: AbortSignal): Promise<HostConnection> {
    if (entry.connection?.isOpen) return entry.connection;
    await this.#disconnect(entry);
    await this.#takeSlot();
    try {
      entry.connection = await this.#dialer.dial(target, signal);
      return entry.connection;
    } catch (error) {
      this.#releaseSlot();
      throw error;
    }
  }

  async #disconnect(entry: PoolEntry): Promise<void> {
    if (entry.connection === undefined) return;
    await this.#closeKeepingSlot(entry);
    this.#releaseSlot();
  }

  async #closeKeepingSlot(entry: PoolEntry): Promise<void> {
    const { connection } = entry;
    entry.connection = undefined;
    this.#idle.delete(entry);
    await connection?.close();
  }

  async #takeSlot(): Promise<void> {
    while (this.#freeSlots === 0) {
      this.#aborting.signal.throwIfAborted();
      // Each task goes through the hosts in order, so the host that was used last is needed again last.
      const idle = [...this.#idle];
      const spare = idle.find(({ connection }) => !connection?.isOpen) ?? idle.at(-1);
      if (spare !== undefined) return this.#closeKeepingSlot(spare);
      await new Promise<void>((resume) => this.#waitingForSlot.push(resume));
    }
    this.#freeSlots--;
  }

  #releaseSlot(): void {
    this.#freeSlots++;
    this.#waitingForSlot.shift()?.();
  }
}
