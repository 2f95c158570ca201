import type { Clock } from "../host/clock.js";
import type { EngineEvent, Io } from "./events.js";
import type { ToolEvent } from "./tool-events.js";

/** How a client asks a run to stop. */
interface StopRequests {
  /**
   * Calls `stop` on each stop request, until the returned function is called. Only work that can stop cleanly
   * subscribes.
   */
  subscribe(stop: () => void): () => void;
  /** Says that files are about to be written, so the process should not be ended outright. */
  beforeWriting(): void;
}

/** All that the engine has of the outside world. It reads no global in place of these. */
export interface Client {
  /** An absolute path. Every other path is relative to it. */
  readonly directory: string;
  readonly variables: Readonly<Record<string, string | undefined>>;
  readonly clock: Clock;
  readonly io: Io<EngineEvent | ToolEvent>;
  readonly stops: StopRequests;
}
