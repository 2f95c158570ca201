import type { ResourceEvent } from "../../../engine/events.js";
import { formatTable } from "../table.js";

/** `prefix` goes before the logical ID. */
export function formatEvent({ time, status, type, logicalId, reason = "" }: ResourceEvent, prefix = ""): string {
  return [
    time.replace(/\.\d+Z/, "Z"),
    status.padEnd(27),
    type.padEnd(32),
    prefix + logicalId,
    reason.replace(/\s+/g, " "),
  ]
    .join("  ")
    .trimEnd();
}

/** The resources that CloudFormation is working on, and for how long. */
export class RunningResources {
  readonly #running = new Map<string, { event: ResourceEvent; since: number }>();

  follow(path: string, event: ResourceEvent, inProgress: boolean, now: number): void {
    if (inProgress) this.#running.set(path, { event, since: this.#running.get(path)?.since ?? now });
    else this.#running.delete(path);
  }

  lines(now: number): string[] {
    const rows = Array.from(this.#running, ([path, { event, since }]) => [
      event.status,
      event.type,
      path,
      `${Math.round((now - since) / 1000)} s`,
    ]);
    return formatTable(rows, "  … ");
  }
}
