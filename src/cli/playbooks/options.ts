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
