import { posix } from "node:path";
import type { Asking } from "../../../plugin-api/asks.js";
import type { FileInfo, ScratchFile } from "../../connections/host.js";
import { missingDirectory } from "../../connections/write-results.js";
import { contentOf } from "../../tasks/content.js";
import { KnownAtApply } from "../../variables/pending.js";
import { host } from "../asks.js";
import { onlyFields, readAttributes, setAttributes } from "../attributes.js";
import { CallError, type ModuleContext, NOT_YET } from "../contract.js";
import { CurlError, curl, type HttpRequest, type HttpResponse, isLoopback, parseUrl, shownUrl } from "../curl.js";
import { type Checksum, findInSums, hashOnHost, parseChecksum } from "./checksum.js";
import {
  compareDestination,
  inspectDestination,
  needsWrite,
  type Placement,
  targetOf,
  writeOptions,
} from "./placement.js";
import { readIfAllowed, type Transfer, type TransferKeys } from "./transfer.js";

const MAX_BYTES = 64 * 1024 ** 3;

interface DownloadKeys extends Omit<TransferKeys, "in_place"> {
  readonly url: string;
  readonly checksum?: string | undefined;
  readonly headers?: Readonly<Record<string, unknown>> | undefined;
  readonly url_username?: string | undefined;
  readonly url_password?: string | undefined;
  readonly force: boolean;
  readonly validate_certs: boolean;
  readonly ca_path?: string | undefined;
  readonly allow_http: boolean;
  readonly timeout: number;
}

interface Source {
  readonly url: URL;
  readonly checksum: Checksum | undefined;
}

/** Throws if the keys are not valid, or nothing would vouch for the file. */
export function readSource(given: DownloadKeys): Source {
  const url = parseUrl(given.url);
  const checksum = given.checksum === undefined ? undefined : parseChecksum(given.checksum);
  const trusted = checksum?.value ?? url;
  if (trusted instanceof URL && !given.allow_http) refusePlainHttp(trusted);
  return { url, checksum };
}

function refusePlainHttp({ protocol, hostname, origin }: URL): void {
  if (protocol === "https:" || isLoopback(hostname)) return;
  throw new CallError("anyone on the way could change what comes over plain http", {
    detail: origin,
    hint: "Use https, or give the checksum itself. On a network that you trust, set allow_http: true.",
  });
}

export function urlTransfer(given: DownloadKeys, task: ModuleContext): Transfer {
  const { dest } = given;
  const { predicted, isSecret } = task;
  const { url, checksum } = readSource(given);
  const attributes = readAttributes(given.attributes);
  const placement: Placement = { dest, attributes, predicted, isSecret, isPrivate: isSecret, inPlace: false };
  const isRecorded = checksum === undefined && !given.force;
  let expected: string | undefined;
  let fetched: ScratchFile | undefined;

  function* hasContent(old: FileInfo): Asking<boolean> {
    if (checksum !== undefined) return (yield* hashOnHost(dest, checksum.algorithm)) === expected;
    if (isRecorded) {
      const record = yield* readIfAllowed(recordPath(dest));
      return record !== undefined && String(record) === recordOf(url, yield* hashOnHost(dest, "sha256"));
    }
    if (predicted !== undefined) throw new KnownAtApply("force fetches the file at apply, to compare it");
    fetched = yield* fetchFile();
    return fetched.size === old.size && fetched.sha256 === (yield* hashOnHost(dest, "sha256"));
  }

  function* fetchFile(): Asking<ScratchFile> {
    const parent = posix.dirname(dest);
    if (targetOf(yield* host.stat(parent))?.type !== "directory") throw missingDirectory(parent);
    const path = `${yield* host.scratch(parent)}/download`;
    yield* get(given, url, checksum !== undefined, { outputFile: path, maxBytes: MAX_BYTES });
    const sha256 = yield* hashOnHost(path, "sha256");
    const algorithm = checksum?.algorithm;
    const digest = algorithm === "sha256" ? sha256 : algorithm && (yield* hashOnHost(path, algorithm));
    if (digest !== expected) {
      throw new CallError("the download does not have the expected checksum, so nothing was changed", {
        detail: `${shownUrl(url)}\nexpected: ${algorithm}:${expected}\nreceived: ${algorithm}:${digest}`,
        hint: "Check that the checksum is of this very file. If it is, the file has been changed on the server or on the way.",
      });
    }
    // A local stat cannot follow the scratch folder's path, which only the host's shell knows.
    const [status] = yield* host.statAll([{ path }]);
    return { path, sha256, size: status?.size ?? 0 };
  }

  function* diff(): Asking<string | undefined> {
    if (predicted === undefined) return undefined;
    if ((yield* host.probe(["curl", "--disable", "--version"])).rc === 127)
      throw new CallError("curl is not installed on the host", {
        code: NOT_YET,
        hint: "Install it in an earlier task.",
      });
    return [`url: ${shownUrl(url)}`, ...(checksum ? [`checksum: ${checksum.algorithm}:${expected}`] : [])].join("\n");
  }

  return {
    // An apply fetches in its query, so that a failed download notifies nobody.
    *query() {
      fetched = undefined;
      const found = yield* inspectDestination(placement);
      expected = checksum && (yield* digestOf(checksum, given, url));
      const old = targetOf(found);
      const isSame = old?.type === "file" && (yield* hasContent(old));
      const verdict = yield* compareDestination(placement, found, isSame, diff);
      if (predicted === undefined && verdict.need !== "nothing" && needsWrite(verdict.fields))
        fetched ??= yield* fetchFile();
      return verdict;
    },
    *apply(fields) {
      if (fetched === undefined || !needsWrite(fields))
        return yield* setAttributes(dest, onlyFields(attributes, fields ?? []));
      yield* host.write(dest, fetched, writeOptions(placement));
      if (isRecorded) yield* host.write(recordPath(dest), contentOf(recordOf(url, fetched.sha256)), { mode: 0o600 });
    },
  };
}

function* digestOf({ algorithm, value }: Checksum, given: DownloadKeys, url: URL): Asking<string> {
  if (typeof value === "string") return value;
  // A name and a password in the file's URL serve its sums too, if those have the same origin.
  const { username, password } = value.origin === url.origin && value.username === "" ? url : value;
  const { body } = yield* get(given, Object.assign(new URL(value), { username, password }), false);
  return findInSums(body.toString(), algorithm, url);
}

/** An earlier task may start the server or install its certificate, so a plan does not always fail on these errors. */
function* get(given: DownloadKeys, url: URL, isVerified: boolean, more?: Partial<HttpRequest>): Asking<HttpResponse> {
  const own = {
    headers: given.headers as HttpRequest["headers"],
    username: given.url_username,
    password: given.url_password,
  };
  let response: HttpResponse;
  try {
    response = yield* curl({
      ...(url.origin === parseUrl(given.url).origin && own),
      url: url.href,
      writes: false,
      seconds: given.timeout,
      validateCerts: given.validate_certs,
      caPath: given.ca_path,
      checkUrl: isVerified || given.allow_http ? undefined : refusePlainHttp,
      ...more,
    });
  } catch (error) {
    throw error instanceof CurlError ? new CallError(error.message, { ...error.more, code: NOT_YET }) : error;
  }
  if (response.status === 200) return response;
  const isDenied = response.status === 401 || response.status === 403;
  throw new CallError(`the server answered HTTP ${response.status}`, {
    code: NOT_YET,
    detail: shownUrl(url),
    hint: isDenied
      ? "Check the credentials and the headers. Neither follows a redirect to another origin."
      : "Check the URL.",
  });
}

/** With no checksum, a hidden file beside the download says where it came from. */
function recordPath(dest: string): string {
  const name = posix.basename(dest);
  const short = Buffer.byteLength(name) > 200 ? contentOf(name).sha256 : name;
  return `${dest.slice(0, -name.length)}.${short}.kombustion`;
}

/** The URL may hold a token, so only its hash is kept. A new password does not make it another file. */
function recordOf({ origin, pathname, search }: URL, sha256: string): string {
  return `# Kombustion downloaded the file that this one is named after.\n# url ${contentOf(origin + pathname + search).sha256}\n# content ${sha256}\n`;
}
