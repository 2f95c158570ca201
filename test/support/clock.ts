import { setTimeout as sleep } from "node:timers/promises";
import { systemClock } from "../../src/host/clock.js";

/**
 * A clock whose pauses take no time: it skips ahead by each one, and lists them in `pauses`. A deadline guards a real
 * program or socket, so it passes in real time, or when the test calls `expire`.
 */
export class TestClock {
  pauses = [];
  #skipped = 0;
  #deadlines = new Set();

  now = () => systemClock.now() + this.#skipped;

  sleep = async (milliseconds, signal) => {
    const end = this.now() + milliseconds;
    this.pauses.push(milliseconds);
    // A real turn of the event loop, so that a polling loop leaves room for the server that it polls.
    await sleep(1, undefined, { signal });
    this.#skipped += Math.max(0, end - this.now());
  };

  after = (milliseconds, callback) => {
    const cancel = () => {
      clearTimeout(timer);
      this.#deadlines.delete(deadline);
    };
    const fire = () => {
      cancel();
      callback();
    };
    const timer = setTimeout(fire, milliseconds);
    const deadline = { milliseconds, fire };
    this.#deadlines.add(deadline);
    return cancel;
  };

  /** The lengths of the deadlines that are running. */
  get deadlines() {
    return Array.from(this.#deadlines, ({ milliseconds }) => milliseconds);
  }

  /** Ends each running deadline that is no longer than `milliseconds`. */
  expire(milliseconds) {
    for (const deadline of [...this.#deadlines]) if (deadline.milliseconds <= milliseconds) deadline.fire();
  }
}
