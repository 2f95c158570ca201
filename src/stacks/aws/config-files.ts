import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { loadSharedConfigFiles } from "@smithy/core/config";
import type { SdkEnvironment } from "./environment.js";
import { runInSdkProcess } from "./sdk-process.js";

/** The sections of `~/.aws/config` and `~/.aws/credentials`, by name. */
export type ConfigFiles = Awaited<ReturnType<typeof loadSharedConfigFiles>>;

/** Reads the files afresh. The SDK would otherwise keep their first contents for the life of the process. */
export async function readConfigFiles(environment: SdkEnvironment, signal: AbortSignal): Promise<ConfigFiles> {
  const { directory, variables, home } = environment;
  const absolute = (path: string): string =>
    resolve(directory, path.startsWith("~/") ? join(home, path.slice(2)) : path);
  const configFilepath = absolute(variables.AWS_CONFIG_FILE ?? "~/.aws/config");
  const filepath = absolute(variables.AWS_SHARED_CREDENTIALS_FILE ?? "~/.aws/credentials");
  if (![configFilepath, filepath].some(existsSync)) return { configFile: {}, credentialsFile: {} };
  // The loader fails in a process that has no home folder, even with absolute paths.
  return loadSharedConfigFiles({ configFilepath, filepath, ignoreCache: true }).catch(() =>
    runInSdkProcess<ConfigFiles>({ kind: "config-files" }, environment, { signal }),
  );
}
