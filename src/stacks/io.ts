import type { Clock } from "../host/clock.js";
import type { StackEvent } from "./model.js";

/** How the code that works on a stack reports progress, asks for an MFA code and learns that it should stop. */
export interface StackIo {
  /** Aborted when the user wants to stop. An operation that has started in AWS goes on. */
  readonly signal: AbortSignal;
  readonly clock: Clock;
  readonly notifyStatus: (status: string) => void;
  onEvent(event: StackEvent): void;
  mfaCode(device: string): Promise<string>;
}
