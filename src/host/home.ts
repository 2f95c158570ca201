import { homedir } from "node:os";

/** Undefined for a container's user who has neither HOME nor an entry in /etc/passwd. */
export function homeFolder(variables: NodeJS.ProcessEnv): string | undefined {
  try {
    return variables.HOME || homedir() || undefined;
  } catch {
    return undefined;
  }
}
