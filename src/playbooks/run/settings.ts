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
  /** Whether the hosts are simulated. If so, pending handlers are neither written to disk nor read from it. */
  readonly isSimulated?: boolean | undefined;
  readonly timeoutSeconds?: number | undefined;
  readonly allowsLocalDelegation?: boolean | undefined;
  /** Whether events have each task's result. */
  readonly showsResults?: boolean | undefined;
  /** Whether a plan shows the lines of a file that not everyone may read. */
  readonly showsPrivateFiles?: boolean | undefined;
}
