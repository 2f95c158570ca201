import { setTimeout as sleep } from "node:timers/promises";

/** The source of time for polling, retries and deadlines. Tests replace it, so that they need not wait. */
export interface Clock {
  /** Milliseconds since 1970. It never goes back. */
  now(): number;
  /** A pause between two attempts. It rejects if `signal` is aborted. */
  sleep(milliseconds: number, signal?: AbortSignal): Promise<void>;
  /** A deadline for work that is under way. Returns the function that cancels it. */
  after(milliseconds: number, callback: () => void): () => void;
}

// `performance` would give the same, but takes a millisecond to load.
const STARTED = Date.now() - process.uptime() * 1000;

export const systemClock: Clock = {
  now: () => STARTED + process.uptime() * 1000,
  sleep: (milliseconds, signal) => sleep(milliseconds, undefined, { signal }),
  after(milliseconds, callback) {
    const timer = setTimeout(callback, milliseconds);
    return () => clearTimeout(timer);
  },
};
