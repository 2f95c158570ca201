import type { Dispatcher } from "undici";
import { failure, KombustionError } from "../../diagnostics/diagnostic.js";
import { errorCode, errorMessage } from "../../diagnostics/system-error.js";
import { MEGABYTE } from "../../documents/limits.js";
import { PACKAGE_LIMITS } from "../packages/limits.js";
import type { Authorize, NpmSettings } from "./npm-settings.js";
import { isTruncatedArchive, isTruncatedJson } from "./truncation.js";

export interface DownloadOptions {
  readonly settings: NpmSettings;
  readonly authorize: Authorize;
  /** In bytes. */
  readonly limit: number;
  readonly accept?: string;
  /** Checks a response with no Content-Length, where a broken connection looks like the end of the body. */
  readonly isTruncated?: (bytes: Buffer) => boolean;
}

type ResponseHeaders = Dispatcher.ResponseData["headers"];

const MOST_REDIRECTS = 10;
const FIRST_BACKOFF = 250;
const LONGEST_WAIT = 60_000;
// A server that sends a byte now and then is never silent, so each attempt also has an overall limit.
const TIMEOUTS_PER_ATTEMPT = 20;
const REDIRECTS = [301, 302, 303, 307, 308];
const PERMANENT_ERROR = /CERT|SIGNATURE|SSL|ENOTFOUND|INVALID_ARG/;

/** An address that is safe to print: credentials and signatures live in the other parts. */
function displayUrl(url: URL): string {
  return url.origin + url.pathname;
}

/** The server answered, and not with success. */
export class HttpFailure extends KombustionError {
  constructor(
    readonly status: number,
    readonly headers: ResponseHeaders,
    url: URL,
    /** The milliseconds that the server's `Retry-After` asks for. */
    readonly wait: number | undefined,
  ) {
    const login = status === 401 || status === 403 ? `Set //${url.host}/:_authToken or :_auth in .npmrc.` : undefined;
    const hint = wait === undefined ? login : `The server asks to wait ${Math.ceil(wait / 1000)} s.`;
    const message = `${displayUrl(url)} answered HTTP ${status}.`;
    super([{ severity: "error", code: "download", message, hint: hint ?? "Check the address, or try again later." }]);
  }
}

class TruncatedResponse extends Error {}

/** GET, with redirects, time-outs and bounded retries. */
export async function download(
  url: URL,
  options: DownloadOptions,
): Promise<{ bytes: Buffer; headers: ResponseHeaders }> {
  for (let attempt = 0; ; attempt++) {
    try {
      return await attemptDownload(url, options);
    } catch (error) {
      const wait = attempt < options.settings.retries ? waitBeforeRetry(error, attempt) : undefined;
      if (wait === undefined || wait > LONGEST_WAIT) throw explain(error, url, options.settings);
      options.settings.onRetry(
        `${explain(error, url, options.settings).message} Trying again in ${Math.ceil(wait / 1000)} s.`,
      );
      await options.settings.clock.sleep(wait);
    }
  }
}

export async function downloadArchive(url: URL, options: Omit<DownloadOptions, "limit">): Promise<Buffer> {
  return (await download(url, { ...options, limit: PACKAGE_LIMITS.packedBytes, isTruncated: isTruncatedArchive }))
    .bytes;
}

export async function downloadJson(
  url: URL,
  options: DownloadOptions,
): Promise<{ json: unknown; headers: ResponseHeaders }> {
  const { bytes, headers } = await download(url, { ...options, isTruncated: isTruncatedJson });
  try {
    return { json: JSON.parse(bytes.toString()), headers };
  } catch {
    const hint = "Check the address, and that no proxy or login page is answering in its place.";
    throw failure("download", `${displayUrl(url)} did not answer with JSON.`, { hint });
  }
}

async function attemptDownload(
  url: URL,
  options: DownloadOptions,
): Promise<{ bytes: Buffer; headers: ResponseHeaders }> {
  const { clock, connections, timeout } = options.settings;
  const deadline = new AbortController();
  const cancelDeadline = clock.after(timeout * TIMEOUTS_PER_ATTEMPT, () =>
    deadline.abort(new DOMException("The operation was aborted due to timeout", "TimeoutError")),
  );
  try {
    return await connections.use((dispatcher) => followRedirects(url, options, dispatcher, deadline.signal));
  } finally {
    cancelDeadline();
  }
}

async function followRedirects(
  first: URL,
  options: DownloadOptions,
  dispatcher: Dispatcher,
  signal: AbortSignal,
): Promise<{ bytes: Buffer; headers: ResponseHeaders }> {
  const { settings, authorize, accept = "*/*", limit } = options;
  let url = first;
  for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    const authorization = authorize(url);
    if (authorization !== undefined) settings.onAuthorization(authorization);
    const { statusCode, headers, body } = await dispatcher.request({
      method: "GET",
      origin: url.origin,
      path: url.pathname + url.search,
      headers: { accept, "user-agent": "kombustion", authorization },
      headersTimeout: settings.timeout,
      bodyTimeout: settings.timeout,
      signal,
    });
    if (statusCode === 200) {
      const bytes = await readBody(body, headers, limit, url);
      if (headers["content-length"] === undefined && options.isTruncated?.(bytes))
        throw new TruncatedResponse(`it was cut short after ${bytes.length.toLocaleString("en")} bytes`);
      return { bytes, headers };
    }
    await body.dump();
    if (!REDIRECTS.includes(statusCode) || typeof headers.location !== "string") {
      throw new HttpFailure(statusCode, headers, url, retryAfter(headers, settings.clock.now()));
    }
    const next = new URL(headers.location, url);
    if (next.protocol !== "https:" && next.protocol !== url.protocol) {
      throw failure("download", `${displayUrl(url)} redirects to an address that is not https.`, {
        hint: "Tell whoever runs that server.",
      });
    }
    url = next;
  }
  throw failure("download", `${displayUrl(first)} redirects more than ${MOST_REDIRECTS} times.`);
}

async function readBody(
  body: Dispatcher.ResponseData["body"],
  headers: ResponseHeaders,
  limit: number,
  url: URL,
): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of body) {
    length += chunk.length;
    if (Math.max(length, Number(headers["content-length"] ?? 0)) > limit) {
      throw failure("package-too-large", `${displayUrl(url)} is larger than the limit of ${limit / MEGABYTE} MB.`);
    }
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Milliseconds, or undefined if trying again cannot help. */
function waitBeforeRetry(error: unknown, attempt: number): number | undefined {
  const backoff = FIRST_BACKOFF * 3 ** attempt * (1 + Math.random() / 2);
  if (!(error instanceof KombustionError)) return PERMANENT_ERROR.test(String(errorCode(error))) ? undefined : backoff;
  if (!(error instanceof HttpFailure)) return undefined;
  const isTransient = error.status === 408 || error.status === 429 || error.status >= 500;
  // GitHub's secondary rate limit is a 403 with Retry-After.
  return isTransient || error.status === 403 ? (error.wait ?? (isTransient ? backoff : undefined)) : undefined;
}

function retryAfter(headers: ResponseHeaders, now: number): number | undefined {
  const value = String(headers["retry-after"]);
  const wait = /^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - now;
  return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}

function explain(error: unknown, url: URL, { timeout }: NpmSettings): KombustionError {
  if (error instanceof KombustionError) return error;
  const code = String(errorCode(error));
  let cause = errorMessage(error) || code;
  let hint = "Check the network and the proxy settings, then try again.";
  if (/(HEADERS|BODY)_TIMEOUT/.test(code)) {
    [cause, hint] = [`it timed out after ${timeout / 1000} s of silence`, "Try again, or raise npm's fetch-timeout."];
  } else if (error instanceof TruncatedResponse) {
    hint = "Try again. If it always ends there, check any proxy on the way, and the file on the server.";
  } else if (/CERT|SIGNATURE/.test(code)) {
    hint = "If the server's certificate comes from a private authority, set cafile in .npmrc.";
  }
  return failure("download", `Cannot download ${displayUrl(url)}: ${cause}.`, { hint });
}
