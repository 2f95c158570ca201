/** The flags of `withPlaybookOptions`, and those that every command that runs playbooks has. */
export interface PlaybookOptions {
  inventory?: string[];
  extraVars?: string[];
  roles?: string[];
  modules?: string[];
  tags?: string[];
  limitHosts?: string[];
  limitGroups?: string[];
  notify?: string[];
  user?: string;
  port?: number;
  sshConfig?: string;
  forwardAgent?: boolean;
  askLoginPassword?: boolean;
  sudo?: string;
  askSudoPassword?: boolean;
  threads?: number;
  batchSize?: number;
  maxConnections?: number;
  timeout?: number;
  allowLocalhostDelegation?: boolean;
  showSecrets?: boolean;
  environment?: string;
  json?: boolean;
}

const SSH_FLAGS = ["--user", "--port", "--ssh-config", "--forward-agent", "--ask-login-password", "--max-connections"];

/** Those that were typed. `JET_SSH_USER` and the like are set for every run, and say nothing of this one. */
export const sshFlagsIn = (givenFlags: readonly { readonly name: string }[]): string[] =>
  givenFlags.map(({ name }) => name).filter((name) => SSH_FLAGS.includes(name));
