import { devNull, userInfo } from "node:os";
import { sep } from "node:path";
import type { Workspace } from "../../host/project.js";

/** What the AWS SDK would otherwise take from the process. */
export interface SdkEnvironment {
  readonly directory: string;
  readonly variables: NodeJS.ProcessEnv;
  /** The folder that holds `.aws`. */
  readonly home: string;
}

export function sdkEnvironment({ directory, variables: given }: Workspace): SdkEnvironment {
  // CI systems pass an unset variable as an empty one, which the SDK would take for a value.
  const variables = Object.fromEntries(Object.entries(given).filter(([name, value]) => value || !/^AWS_/.test(name)));
  const { HOME, USERPROFILE, HOMEPATH, HOMEDRIVE = `C:${sep}` } = variables;
  const home = HOME || USERPROFILE || (HOMEPATH && HOMEDRIVE + HOMEPATH) || accountHome();
  if (home) return { directory, variables, home };
  // With no home folder the SDK fails, even if it needs no file. Unlike HOME, this misleads no credential process.
  return { directory, variables: { ...variables, USERPROFILE: devNull }, home: devNull };
}

/** Undefined for a container's user who has no entry in /etc/passwd. `os.homedir` would read the process's HOME. */
function accountHome(): string | undefined {
  try {
    return userInfo().homedir;
  } catch {
    return undefined;
  }
}
