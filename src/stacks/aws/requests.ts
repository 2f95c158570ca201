import { type Diagnostic, KombustionError } from "../../diagnostics/diagnostic.js";
import { errorCode, errorMessage } from "../../diagnostics/system-error.js";
import type { Clock } from "../../host/clock.js";
import { backoff, throwIfStopped, unlessStopped } from "./pause.js";

const THROTTLING = /Throttl|RequestLimitExceeded|TooManyRequests|SlowDown/;
const PASSING = /ECONN|EPIPE|ETIMEDOUT|EAI_AGAIN|ENOTFOUND|ENETUNREACH|EHOSTUNREACH|Timeout/;
// The answer to any other request is awaited even after Ctrl-C, since it says what there is to clean up.
const MAY_BE_LEFT = /^(Describe|Get|List|Head|Uploading)/;

// What a request that starts an operation is told if it is sent again after its answer was lost.
const ALREADY_STARTED = /^TokenAlreadyExists|^InvalidChangeSetStatus.*EXECUTE_(IN_PROGRESS|COMPLETE|FAILED)/;

const PATIENCE = {
  beforeNotice: 10_000,
  throttledMilliseconds: 15 * 60_000,
  retries: 5,
  retriesWhileFollowing: 25,
  retriesIfOptional: 1,
  longestPause: 8_000,
};

const HINTS: [cause: RegExp, hint: string][] = [
  [
    /CredentialsProviderError|TokenProviderError/,
    "Set AWS credentials, choose a --profile, or sign in with aws login or aws sso login.",
  ],
  [/CERT|UNABLE_TO_VERIFY/, "To trust a private certificate authority, set AWS_CA_BUNDLE to its file."],
  [/ExpiredToken|InvalidClientTokenId|SignatureDoesNotMatch/, "Renew your AWS credentials, and run this again."],
  [/AccessDenied/, "Allow that action for your user or role."],
  [/InsufficientCapabilities|Requires capabilities/, "Pass --iam or --capability NAME, or use kombustion apply."],
  [/NoSuchBucket|PermanentRedirect/, "The artifact bucket must exist, in the stack's region."],
  [/ECONN|ENOTFOUND|Timeout/, "Check the network, the region and AWS_ENDPOINT_URL."],
];

/** AWS refused a request, or could not be reached. */
export class AwsFailure extends KombustionError {
  /** The service's error code. */
  readonly reason: string;
  readonly detail: string;
  readonly status: number | undefined;

  constructor(action: string, error: unknown) {
    const reason = error instanceof Error && error.name !== "Error" ? error.name : (errorCode(error) ?? "Error");
    const detail = (errorMessage(error) || reason).split("\n  Deserialization error")[0] as string;
    const hint = hintFor(`${reason} ${detail}`);
    super([{ severity: "error", code: "aws", message: `${action} failed (${reason}): ${detail}`, hint }]);
    this.reason = reason;
    this.detail = detail;
    this.status = metadataOf(error).httpStatusCode;
  }

  /** For a request that only adds detail. A missing permission is worth a warning, and an emulator's gap only a note. */
  asSideNote(hint: string): Diagnostic[] {
    const severity = this.reason.startsWith("AccessDenied") ? "warning" : "note";
    return this.diagnostics.map((found) => ({ ...found, severity, hint }));
  }
}

export function hintFor(text: string): string | undefined {
  return HINTS.find(([cause]) => cause.test(text))?.[1];
}

function metadataOf(error: unknown): { httpStatusCode?: number; clockSkewCorrected?: boolean } {
  return { ...(error as { $metadata?: object } | undefined)?.$metadata };
}

export interface Retrying {
  readonly clock: Clock;
  readonly signal?: AbortSignal | undefined;
  /** Losing sight of a running deployment is worse than waiting, so an outage is borne for minutes. */
  readonly isFollowing?: boolean;
  /** Its answer only adds detail, so a server that keeps failing is not waited for. */
  readonly isOptional?: boolean;
  /** Told once if a request is taking long. */
  say?(status: string): void;
}

/** Sends a request, outwaiting throttling. The SDK's own retries give up within seconds. */
export async function withRetries<T>(action: string, send: () => Promise<T>, retrying: Retrying): Promise<T> {
  const waiting = `Still waiting for ${action}: AWS is throttling requests, or slow to answer.`;
  const cancelNotice = retrying.clock.after(PATIENCE.beforeNotice, () => retrying.say?.(waiting));
  return retry(action, send, retrying).finally(cancelNotice);
}

async function retry<T>(action: string, send: () => Promise<T>, retrying: Retrying): Promise<T> {
  const { clock, signal, isFollowing, isOptional } = retrying;
  const pause = backoff(clock, signal, PATIENCE.longestPause);
  const started = clock.now();
  const most = isFollowing
    ? PATIENCE.retriesWhileFollowing
    : isOptional
      ? PATIENCE.retriesIfOptional
      : PATIENCE.retries;
  for (let retries = 0; ; await pause()) {
    if (signal !== undefined) throwIfStopped(signal);
    try {
      return await (signal !== undefined && MAY_BE_LEFT.test(action) ? unlessStopped(send(), signal) : send());
    } catch (error) {
      if (error instanceof KombustionError) throw error;
      const refusal = new AwsFailure(action, error);
      const { reason, detail, status = 0 } = refusal;
      // Those requests have no result that is read.
      if (retries > 0 && ALREADY_STARTED.test(`${reason} ${detail}`) && action !== "DeleteChangeSet") return {} as T;
      if (THROTTLING.test(reason) || status === 429) {
        if (clock.now() - started < PATIENCE.throttledMilliseconds) continue;
        throw refusal;
      }
      const isPassing =
        status >= 500 || PASSING.test(`${reason} ${errorCode(error)}`) || metadataOf(error).clockSkewCorrected;
      if (!isPassing || retries++ === most) throw refusal;
    }
  }
}
