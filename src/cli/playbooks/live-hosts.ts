import type { PlaybookEvent } from "../../playbooks/run/events.js";
import { isTerminal, showLiveLines } from "../print.js";
import { formatTable } from "../table.js";

const REDRAW_MS = 200;
const MOST_LINES = 10;

/** On a terminal, the hosts that are at work, and for how long. */
export class LiveHosts {
  readonly #working = new Map<string, { task: string; since: number }>();
  readonly #clock = isTerminal() ? setInterval(() => this.#draw(), REDRAW_MS).unref() : undefined;
  #finished = 0;
  #isPaused = false;

  follow(event: PlaybookEvent): void {
    if (event.event === "task") this.#finished = 0;
    if (event.event === "start") this.#working.set(event.host, { task: event.task, since: performance.now() });
    if (event.event === "finish" && this.#working.delete(event.host)) this.#finished++;
    // What is printed next would be erased in their place.
    if (event.event !== "start" && event.event !== "finish") showLiveLines([]);
  }

  async pausedFor<T>(work: () => Promise<T>): Promise<T> {
    this.#isPaused = true;
    showLiveLines([]);
    try {
      return await work();
    } finally {
      this.#isPaused = false;
    }
  }

  close(): void {
    clearInterval(this.#clock);
    showLiveLines([]);
  }

  #draw(): void {
    if (this.#isPaused) return;
    const rows = [...this.#working]
      .slice(0, MOST_LINES)
      .map(([host, { task, since }]) => ["working", host, task, `${Math.floor((performance.now() - since) / 1000)} s`]);
    const tally = `    ${this.#working.size} working, ${this.#finished} finished`;
    showLiveLines([...formatTable(rows, "    "), ...(this.#working.size + this.#finished > 1 ? [tally] : [])]);
  }
}
