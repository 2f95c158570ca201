import type { Clock } from "../host/clock.js";
import type { StackEvent } from "./model.js";

/** Whoever runs a stack command: what they are told as it goes, and what they are asked. */
export interface StackIo {
  /** Aborted when they want to stop. What was started in AWS goes on. */
  readonly signal: AbortSignal;
  readonly clock: Clock;
  readonly notifyStatus: (status: string) => void;
  onEvent(event: StackEvent): void;
  mfaCode(device: string): Promise<string>;
}
