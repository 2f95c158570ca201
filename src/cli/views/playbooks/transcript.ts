import type { HostResult, PlaybookEvent, TaskNames } from "../../../playbooks/run/events.js";
import type { Terminal } from "../../terminal.js";
import { printable } from "../text.js";
import { recapLines } from "./recap.js";
import { hostList, paintStatus, statusWord } from "./status-words.js";

const STATUS_WIDTH = "to execute".length;

const nameOf = ({ role, task }: TaskNames): string => printable(role === undefined ? task : `${role}: ${task}`);

/** Prints a run for people. Hosts to which a task did nothing share one line, so that changes stand out. */
export class Transcript {
  readonly #quiet = new Map<string, { result: HostResult; hosts: string[] }>();
  #hasSeveralHosts = false;
  #gap = "";

  constructor(
    private readonly terminal: Terminal,
    private readonly isPlanning: boolean,
  ) {}

  follow(event: PlaybookEvent): void {
    const { bold, dim } = this.terminal.colours.stdout;
    if (["task", "play", "rescued", "standby", "recap"].includes(event.event)) this.#flush();
    switch (event.event) {
      case "play": {
        const batch = event.batches > 1 ? `, batch ${event.batch} of ${event.batches}` : "";
        this.terminal.print(`${this.#gap}${bold(printable(`Play ${event.play}${batch}: ${hostList(event.hosts)}`))}`);
        this.#hasSeveralHosts = event.hosts.length > 1;
        this.#gap = "\n";
        break;
      }
      case "task":
        this.terminal.print(`  ${nameOf(event)}${event.handler ? dim(" (handler)") : ""}`);
        break;
      case "standby":
        this.terminal.print(`  ${nameOf(event)}${dim(" (rescue: runs only after a failure)")}`);
        break;
      case "rescued": {
        const word = paintStatus("rescued", "rescued".padEnd(STATUS_WIDTH), this.terminal.colours.stdout);
        this.terminal.print(`    ${word}  ${printable(event.host)}  from the failure of ${nameOf(event)}`);
        break;
      }
      case "retry":
        this.#print({ ...event, message: `attempt ${event.attempt} of ${event.attempts}; trying again` }, [event.host]);
        break;
      case "result":
        this.#result(event);
        break;
      case "recap":
        this.terminal.print(this.#gap + recapLines(event, this.isPlanning, this.terminal.colours.stdout).join("\n"));
    }
  }

  #result(result: HostResult): void {
    const { status, item, delegate, host, ranOn } = result;
    const isQuiet = ["matched", "skipped", "passive", "notified"].includes(status) && !result.message && !result.result;
    if (!(isQuiet || ranOn !== undefined) || !this.#hasSeveralHosts) {
      this.#print(result, [host]);
      return;
    }
    const key = JSON.stringify([status, item, delegate, ranOn]);
    if (!this.#quiet.has(key)) this.#quiet.set(key, { result, hosts: [] });
    this.#quiet.get(key)?.hosts.push(host);
  }

  #flush(): void {
    for (const { result, hosts } of this.#quiet.values()) this.#print(result, [...new Set(hosts)].sort());
    this.#quiet.clear();
  }

  #print({ item, delegate, fields, message, diff, result, ...outcome }: HostResult, hosts: readonly string[]): void {
    const { green, red, cyan } = this.terminal.colours.stdout;
    const status = outcome.ignored ? "ignored" : outcome.status;
    const isOneLine = message !== undefined && !message.includes("\n");
    const details = [
      hostList(hosts) + (delegate === undefined ? "" : ` -> ${delegate}`),
      item === undefined ? undefined : `[${item}]`,
      fields?.join(", "),
      isOneLine ? message : undefined,
      outcome.ranOn && `ran once, on ${outcome.ranOn}`,
    ];
    // Each line from a host starts with a bar, so that it cannot be mistaken for Kombustion's own output.
    const block = (text: string | undefined, paint = (line: string): string => line): string[] =>
      text === undefined
        ? []
        : printable(text)
            .split("\n")
            .map((line) => `      | ${paint(line)}`);
    const paintDiff = (line: string): string => [green, red, cyan]["+-@".indexOf(line[0] ?? " ")]?.(line) ?? line;
    const word = paintStatus(
      status,
      statusWord(status, this.isPlanning).padEnd(STATUS_WIDTH),
      this.terminal.colours.stdout,
    );
    const heading = `    ${word}  ${printable(details.filter(Boolean).join("  "))}`;
    this.terminal.print(
      [heading, ...block(isOneLine ? undefined : message), ...block(diff, paintDiff), ...block(result)].join("\n"),
    );
  }
}
