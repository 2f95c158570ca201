import type { SecretMask } from "../../documents/secret-mask.js";
import type { Host } from "../connections/host.js";
import type { Access, Target } from "../connections/target.js";
import type { Inventory } from "../inventory/inventory.js";
import type { SourceFiles } from "../tasks/source-files.js";
import type { Layer } from "../variables/layer.js";
import type { DueHandlers } from "./due-handlers.js";
import type { PlaybookEvent } from "./events.js";
import type { Forecast } from "./forecast.js";
import type { HostState } from "./host-state.js";

export interface Hosts {
  use<T>(target: Target, access: Access, work: (host: Host) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

export interface RunSettings {
  readonly isPlanning: boolean;
  readonly limitHosts?: readonly string[] | undefined;
  readonly limitGroups?: readonly string[] | undefined;
  readonly tags?: readonly string[] | undefined;
  /** Subscriptions that count as notified on every host. */
  readonly notify?: readonly string[] | undefined;
  readonly user?: string | undefined;
  readonly port?: number | undefined;
  readonly sudo?: string | undefined;
  readonly threads: number;
  readonly batchSize?: number | undefined;
  readonly sshConfig?: string | undefined;
  /** Whether no real host is reached, so that handlers are neither recorded nor taken from the record. */
  readonly isSimulated?: boolean | undefined;
  readonly timeoutSeconds?: number | undefined;
  readonly allowsLocalDelegation?: boolean | undefined;
  /** Whether events have each task's result. */
  readonly showsResults?: boolean | undefined;
  /** Whether a plan shows the lines of a file that not everyone may read. */
  readonly showsPrivateFiles?: boolean | undefined;
}

/** What all the tasks of one run share. */
export interface RunContext {
  readonly settings: RunSettings;
  readonly directory: string;
  readonly inventory: Inventory;
  readonly connections: Hosts;
  readonly handlers: DueHandlers;
  readonly sources: SourceFiles;
  readonly secrets: SecretMask;
  /** `ENV_NAME`, for template files. */
  readonly environment: Layer;
  readonly signal: AbortSignal;
  /** Undefined for a name that is not in the inventory. */
  host(name: string): HostState | undefined;
  forecastFor(host: string): Forecast;
  emit(event: PlaybookEvent): void;
}
