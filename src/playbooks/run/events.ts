import type { Diagnostic } from "../../diagnostics/diagnostic.js";

/** Only a plan has `unknown` (the task needs a value from the apply) and `notified` (the handler would run). */
export type Status =
  | "created"
  | "modified"
  | "removed"
  | "executed"
  | "passive"
  | "matched"
  | "skipped"
  | "failed"
  | "unknown"
  | "notified";

export interface TaskNames {
  /** The task's name, or else its module's. */
  readonly task: string;
  readonly module: string;
  readonly role?: string | undefined;
  readonly handler?: true | undefined;
}

/** The result of one task, or of one of its items, on one host. */
export interface TaskResult {
  readonly status: Status;
  readonly fields?: readonly string[] | undefined;
  readonly message?: string | undefined;
  readonly diff?: string | undefined;
  /** What the task would save. */
  readonly result?: string | undefined;
  readonly errors?: readonly Diagnostic[] | undefined;
  readonly ignored?: true | undefined;
  /** In a plan, for a command that applying would run, and whose `changed_when` is false. */
  readonly notRun?: true | undefined;
}

export interface HostResult extends TaskNames, TaskResult {
  readonly host: string;
  readonly item?: string | undefined;
  readonly delegate?: string | undefined;
}

export type Counts = Partial<Record<Status | "ignored", number>>;

/**
 * A subscription that was notified, and whose handlers have not all run. A plan lists those that `--tags` leaves out.
 */
export interface PendingHandler {
  readonly host: string;
  readonly play: string;
  readonly notify: string;
  /** Set if the handler could not be recorded on disk, so the next run will not know of it. */
  readonly unrecorded?: true | undefined;
}

export interface Recap {
  /** For each host that was selected, how many of its results had each status. */
  readonly hosts: Record<string, Counts>;
  readonly failed: readonly string[];
  readonly pending: readonly PendingHandler[];
  /** Why the run ended early. */
  readonly stopped?: string | undefined;
}

/** Secrets are masked in every event. */
export type PlaybookEvent =
  | {
      readonly event: "play";
      readonly playbook: string;
      readonly play: string;
      /** The hosts of this batch. */
      readonly hosts: readonly string[];
      readonly batch: number;
      readonly batches: number;
    }
  | ({ readonly event: "task"; readonly file?: string | undefined; readonly line?: number | undefined } & TaskNames)
  | ({ readonly event: "start"; readonly host: string } & TaskNames)
  | ({ readonly event: "retry"; readonly attempt: number; readonly attempts: number } & HostResult)
  | ({ readonly event: "result" } & HostResult)
  | ({ readonly event: "finish"; readonly host: string } & TaskNames)
  | { readonly event: "diagnostic"; readonly host: string; readonly diagnostic: Diagnostic }
  | ({ readonly event: "recap" } & Recap);
