import type { Dispatcher } from "undici";

/** Shares connections between downloads that overlap. When the last download ends, every socket is closed. */
export class ConnectionPool {
  #dispatcher: Dispatcher | undefined;
  #users = 0;

  /** Throws if `createDispatcher` does, so that a bad setting is found before any download. */
  constructor(private readonly createDispatcher: () => Dispatcher) {
    this.#dispatcher = createDispatcher();
  }

  async use<T>(work: (dispatcher: Dispatcher) => Promise<T>): Promise<T> {
    this.#dispatcher ??= this.createDispatcher();
    const dispatcher = this.#dispatcher;
    this.#users++;
    try {
      return await work(dispatcher);
    } finally {
      if (--this.#users === 0) {
        this.#dispatcher = undefined;
        await dispatcher.destroy();
      }
    }
  }
}
