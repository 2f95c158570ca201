import { MEGABYTE } from "../../documents/limits.js";

const MOST_WAITING_BYTES = 256 * MEGABYTE;
// The least that a waiting request is charged, so that at most 1,024 wait.
const LEAST_BYTES = MOST_WAITING_BYTES / 1024;

/** Lets a few requests be worked on at once, and a bounded number wait their turn. */
export class RequestQueue {
  readonly #waiting: (() => void)[] = [];
  #waitingBytes = 0;
  #running = 0;
  #onIdle: (() => void) | undefined;

  constructor(private readonly mostAtOnce: number) {}

  /** Undefined if too many are waiting already. */
  run<T>(bytes: number, work: () => Promise<T>): Promise<T> | undefined {
    if (this.#running < this.mostAtOnce) {
      this.#running++;
      return this.#perform(work);
    }
    if (this.#waitingBytes >= MOST_WAITING_BYTES) return undefined;
    const cost = Math.max(bytes, LEAST_BYTES);
    this.#waitingBytes += cost;
    return new Promise<void>((resume) => this.#waiting.push(resume)).then(() => {
      this.#waitingBytes -= cost;
      return this.#perform(work);
    });
  }

  idle(): Promise<void> {
    return new Promise((resolve) => {
      this.#onIdle = resolve;
      if (this.#running === 0) resolve();
    });
  }

  async #perform<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } finally {
      const next = this.#waiting.shift();
      if (next !== undefined) next();
      else if (--this.#running === 0) this.#onIdle?.();
    }
  }
}
