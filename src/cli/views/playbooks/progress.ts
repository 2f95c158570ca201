import type { PlaybookEvent } from "../../../playbooks/run/events.js";
import { formatTable } from "../table.js";

const MOST_LINES = 10;

/** The hosts that are at work, and for how long. */
export class WorkingHosts {
  readonly #working = new Map<string, { task: string; since: number }>();
  #finished = 0;

  follow(event: PlaybookEvent, now: number): void {
    if (event.event === "task") this.#finished = 0;
    if (event.event === "start") this.#working.set(event.host, { task: event.task, since: now });
    if (event.event === "finish" && this.#working.delete(event.host)) this.#finished++;
  }

  lines(now: number): string[] {
    const rows = [...this.#working]
      .slice(0, MOST_LINES)
      .map(([host, { task, since }]) => ["working", host, task, `${Math.floor((now - since) / 1000)} s`]);
    const tally = `    ${this.#working.size} working, ${this.#finished} finished`;
    return [...formatTable(rows, "    "), ...(this.#working.size + this.#finished > 1 ? [tally] : [])];
  }
}
