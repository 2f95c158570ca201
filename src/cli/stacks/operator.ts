import { failure } from "../../diagnostics/diagnostic.js";
import { systemClock } from "../../host/clock.js";
import { Queue } from "../../playbooks/connections/queue.js";
import { isBusy } from "../../stacks/deployed.js";
import { eventPath, type StackEvent } from "../../stacks/events.js";
import type { Operator } from "../../stacks/operator.js";
import { isTerminal, printStatus, showLiveLines } from "../print.js";
import { canPrompt, prompt } from "../prompt.js";
import { onStopRequest, stopChildren } from "../signals.js";
import { formatTable } from "../table.js";

export function formatEvent(event: StackEvent, prefix = ""): string {
  const { time, status, type, reason } = event;
  const stamp = time.toISOString().replace(/\.\d+Z/, "Z");
  return [stamp, status.padEnd(27), type.padEnd(32), prefix + eventPath(event), reason?.replace(/\s+/g, " ") ?? ""]
    .join("  ")
    .trimEnd();
}

/** The person at the terminal, or the log of a CI job. The first Ctrl-C asks the command to stop; a second ends it. */
export class ConsoleOperator implements Operator {
  readonly #stop = new AbortController();
  readonly #running = new Map<string, { event: StackEvent; since: number }>();
  readonly clock = systemClock;
  readonly #clock = setInterval(() => this.#draw(), 1000).unref();
  readonly #release = onStopRequest(() => {
    this.#stop.abort();
    stopChildren();
  });
  readonly #floor = new Queue();
  /** What was said while something else had the terminal. */
  #held: (() => void)[] | undefined;
  readonly signal = this.#stop.signal;

  /** `agrees` answers every question. */
  constructor(private readonly agrees = false) {}

  readonly say = (status: string): void => this.whenFree(() => printStatus(status));

  whenFree(print: () => void): void {
    if (this.#held === undefined) print();
    else this.#held.push(print);
  }

  /** For one of several stacks that are worked on at once. */
  about(key: string): Operator {
    return {
      clock: this.clock,
      signal: this.signal,
      say: this.say,
      onEvent: (event) => this.onEvent(event, `${key}/`),
      confirm: async (question) =>
        this.agrees ? undefined : this.alone(() => this.confirm(`${key}: ${question}`, "It is left as it is.")),
      mfaCode: (device) => this.mfaCode(device),
    };
  }

  /** Gives `work` the terminal to itself, after any other that has it. */
  alone<T>(work: () => Promise<T>): Promise<T> {
    return this.#floor.add(async () => {
      showLiveLines([]);
      this.#held = isTerminal() ? [] : undefined;
      try {
        return await work();
      } finally {
        const held = this.#held ?? [];
        this.#held = undefined;
        for (const print of held) print();
      }
    });
  }

  onEvent(event: StackEvent, prefix = ""): void {
    // A nested stack's own events repeat its parent's.
    if (event.isStack && event.within.length > 0) return;
    const path = prefix + eventPath(event);
    const isRunning = isBusy(event.status);
    if (isRunning) this.#running.set(path, { event, since: this.#running.get(path)?.since ?? performance.now() });
    else this.#running.delete(path);
    this.#draw();
    if (!isTerminal() || !isRunning || event.isStack) this.say(formatEvent(event, prefix));
  }

  async confirm(question: string, unchanged?: string): Promise<void> {
    if (this.agrees) return;
    if (!canPrompt()) {
      throw failure("not-confirmed", `There is no terminal to ask on: ${question}`, { hint: "Pass --yes to agree." });
    }
    await this.confirmOnInput(question, unchanged);
  }

  /** Takes the answer from a pipe too, as the original did. */
  async confirmOnInput(question: string, unchanged = "Nothing was changed."): Promise<void> {
    if (!/^y(es)?$/i.test(await prompt(`${question} [y/N]`, this.signal)))
      throw failure("cancelled", `Cancelled. ${unchanged}`);
  }

  mfaCode(device: string): Promise<string> {
    if (canPrompt()) return prompt(`MFA code for ${device}:`, this.signal);
    throw failure("no-mfa-code", `${device} needs an MFA code, and there is no terminal to ask on.`, {
      hint: "Set TOKEN to the code.",
    });
  }

  close(): void {
    clearInterval(this.#clock);
    showLiveLines([]);
    this.#release();
  }

  #draw(): void {
    if (!isTerminal() || this.#held !== undefined) return;
    const rows = [...this.#running].map(([path, { event, since }]) => [
      event.status,
      event.type,
      path,
      `${Math.round((performance.now() - since) / 1000)} s`,
    ]);
    showLiveLines(formatTable(rows, "  … "));
  }
}
