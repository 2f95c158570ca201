import { fork } from "node:child_process";
import { setMaxListeners } from "node:events";
import { fileURLToPath } from "node:url";
import type { SdkEnvironment } from "./environment.js";
import { throwIfStopped } from "./pause.js";

export interface CredentialsJob {
  readonly kind: "credentials";
  /** Undefined for the SDK's default chain. */
  readonly profile: string | undefined;
  readonly region: string;
  /** The certificate authorities to trust, as PEM text. */
  readonly ca: string | undefined;
  /** The endpoint of every request that the job makes. Without this, the SDK looks up each service's endpoint. */
  readonly endpointOptions?: { readonly endpoint: string | undefined; readonly ignoreConfiguredEndpointUrls: true };
}

export type SdkJob = CredentialsJob | { readonly kind: "instance-region" | "config-files" };

export type SdkMessage =
  | { readonly kind: "mfa"; readonly device: string }
  | { readonly kind: "result"; readonly value: unknown }
  | { readonly kind: "error"; readonly fields: object };

interface JobOptions {
  readonly signal: AbortSignal;
  readonly mfaCode?: (device: string) => Promise<string>;
}

/**
 * Runs one job in a child process, which has ended by the time the promise settles. The SDK's credential providers take
 * their variables, home folder and working directory from the process, and a worker thread shares the last two.
 *
 * A stop ends a job that is under way. A later job still runs, because cleaning up in AWS may need new credentials.
 */
export function runInSdkProcess<Result>(
  job: SdkJob,
  { directory, variables }: SdkEnvironment,
  { signal, mfaCode }: JobOptions,
): Promise<Result> {
  const child = fork(fileURLToPath(new URL("./aws-sdk-process.js", import.meta.url)), {
    cwd: directory,
    env: variables,
    execArgv: [],
    serialization: "advanced",
    stdio: ["ignore", "ignore", "pipe", "ipc"],
  });
  let stderr = "";
  child.stderr?.setEncoding("utf8").on("data", (text: string) => {
    stderr += text;
  });
  // Returns the result or throws the error. The first to be set counts.
  let settle: (() => Result) | undefined;
  const finish = (how: () => Result): void => {
    settle ??= how;
    if (child.pid !== undefined) child.kill();
  };
  const fail = (error: unknown): void =>
    finish(() => {
      throw error;
    });
  const stop = (): void => finish(() => throwIfStopped(signal) as never);
  // Sending fails only if the child has died, which `close` reports.
  const send = (message: SdkJob | string): void => void child.send(message, () => {});

  child.on("error", fail).once("spawn", () => send(job));
  child.on("message", (message: SdkMessage) => {
    if (message.kind === "mfa") mfaCode?.(message.device).then(send, fail);
    else if (message.kind === "error") fail(Object.assign(new Error(), message.fields));
    else finish(() => message.value as Result);
  });
  // All the stacks of a project share the signal.
  setMaxListeners(0, signal);
  signal.addEventListener("abort", stop);
  return new Promise<number | string | null>((resolve) => {
    child.once("close", (code, killedBy) => resolve(code ?? killedBy));
  }).then((status) => {
    signal.removeEventListener("abort", stop);
    if (settle !== undefined) return settle();
    throw new Error(`The process that reads AWS settings ended early (${status}). ${stderr}`.trim());
  });
}
