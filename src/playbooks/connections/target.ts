import type { Clock } from "../../host/clock.js";

/** Where a host is. What is undefined is left to the user's OpenSSH configuration. */
export interface SshAddress {
  readonly hostname: string;
  readonly user?: string | undefined;
  readonly port?: number | undefined;
  readonly keyFile?: string | undefined;
  readonly passphrase?: string | undefined;
  /** Chooses one of the agent's keys. */
  readonly keyComment?: string | undefined;
}

export interface Target {
  /** Its name in the inventory. Two names never share a connection. */
  readonly name: string;
  /** Undefined for the controller itself. */
  readonly ssh: SshAddress | undefined;
}

export interface SudoOptions {
  readonly user: string;
  /** A custom `sudo_template`, rendered with the given texts as `jet_sudo_user` and `jet_command`. */
  readonly template?: ((user: string, command: string) => Promise<string>) | undefined;
}

/** How one attempt at one task uses its host. */
export interface SessionOptions {
  readonly sudo?: SudoOptions | undefined;
  /** The working directory on the controller. Over SSH it is the login user's home. */
  readonly directory: string;
  /** For all of the work together. When it is up, what runs on the host is killed there. */
  readonly timeoutSeconds?: number | undefined;
}

export interface ConnectionSettings {
  /** For `ssh` and for the local shell. */
  readonly env: NodeJS.ProcessEnv;
  /** The working directory of `ssh`, and the base of each relative path on the controller. */
  readonly directory: string;
  readonly clock: Clock;
  readonly sshConfig?: string | undefined;
  readonly forwardsAgent?: boolean | undefined;
  readonly loginPassword?: string | undefined;
  /** Called when a host's sudo wants a password. Undefined means that there is none to give. */
  readonly sudoPassword?: (() => Promise<string | undefined>) | undefined;
  readonly mostOpen?: number | undefined;
}
