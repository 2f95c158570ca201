import { userInfo } from "node:os";

/**
 * The home folder that `variables` name, else the one in the user's account. `os.homedir` would read the variables of
 * the process. Undefined for a container's user who has neither HOME nor an entry in /etc/passwd.
 */
export function homeFolder({ HOME, USERPROFILE }: NodeJS.ProcessEnv): string | undefined {
  try {
    return ((process.platform === "win32" ? HOME || USERPROFILE : HOME) ?? userInfo().homedir) || undefined;
  } catch {
    return undefined;
  }
}
