// The child that sdk-process.ts starts. Its variables and working directory are those of one workspace.
import type { ChildProcess } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import { once } from "node:events";
import { loadConfig, loadSharedConfigFiles, NODE_REGION_CONFIG_OPTIONS } from "@smithy/core/config";
import { errorCode, errorMessage } from "../../diagnostics/system-error.js";
import { httpOptionsFactory } from "./http-options.js";
import type { CredentialsJob, SdkJob, SdkMessage } from "./sdk-process.js";

const send = (message: SdkMessage): void => void process.send?.(message);

async function mfaCodeProvider(device: string): Promise<string> {
  send({ kind: "mfa", device });
  const [code] = await once(process, "message");
  return code;
}

async function resolveCredentials({ profile, region, ca, endpointOptions }: CredentialsJob): Promise<unknown> {
  const createProvider =
    profile === undefined
      ? (await import("@aws-sdk/credential-provider-node")).defaultProvider
      : (await import("@aws-sdk/credential-provider-ini")).fromIni;
  const httpOptions = await httpOptionsFactory(process.env, ca);
  return createProvider({
    profile,
    mfaCodeProvider,
    clientConfig: { ...endpointOptions, requestHandler: httpOptions() },
    parentClientConfig: { region: async () => region },
  })();
}

function run(job: SdkJob): Promise<unknown> {
  if (job.kind === "credentials") return resolveCredentials(job);
  if (job.kind === "config-files") return loadSharedConfigFiles();
  // The default of this setting is to ask the instance metadata service.
  return loadConfig({ ...NODE_REGION_CONFIG_OPTIONS, configFileSelector: () => undefined })();
}

/** The fields by which requests.ts explains an error and decides on a retry. Cloning an `Error` would drop most. */
function errorFields(error: unknown): object {
  const { name = "Error", $metadata } = error as { name?: string; $metadata?: object };
  return { name, message: errorMessage(error), code: errorCode(error), $metadata };
}

const credentialProcesses: ChildProcess[] = [];
subscribe("child_process", (message) => credentialProcesses.push((message as { process: ChildProcess }).process));

const terminate = (): void => void process.kill(process.pid, "SIGTERM");
// The listener runs once, so the second signal ends this process.
process.once("SIGTERM", () => {
  for (const child of credentialProcesses) child.kill();
  terminate();
});
process.on("disconnect", terminate);
// Ctrl-C reaches the parent too, which then ends this process and reports the interruption.
process.on("SIGINT", () => {});
process.once("message", (job: SdkJob) =>
  run(job).then(
    (value) => send({ kind: "result", value }),
    (error: unknown) => send({ kind: "error", fields: errorFields(error) }),
  ),
);
