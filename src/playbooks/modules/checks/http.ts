import { fromJson, type Mapping, mapping, Sensitive, type Value } from "../../../documents/value.js";
import { parseJson } from "../../../functions/ruby/parse-json.js";
import type { Asking } from "../../../plugin-api/asks.js";
import type { Done } from "../../../plugin-api/module.js";
import { parseCondition } from "../../handlebars/index.js";
import { KnownAtApply } from "../../variables/pending.js";
import { holdsFor, isPlainlyFalse, RESULT_CONDITIONS } from "../commands/result-conditions.js";
import { builtIn, CallError, flag, text } from "../contract.js";
import { CurlError, curl, type HttpRequest, type HttpResponse, isLoopback, parseUrl } from "../curl.js";
import { BODY_FORMATS, credentialsIn, encodeBody, requestLine, withoutTokens } from "./http-request.js";
import { seconds } from "./seconds.js";

const SAFE_METHOD = /^(GET|HEAD)$/i;
const NO_RESPONSE = -1;
const MAX_SHOWN = 1000;

interface Exchange {
  readonly request: HttpRequest;
  readonly line: string;
  readonly statuses: readonly number[] | undefined;
  readonly savesContent: boolean;
  /** What the last attempt got. */
  answer?: { readonly content: string; readonly error?: CurlError };
}

/** A `changed_when` says that the request may change something, whatever its method. */
const isSafe = (method: Value | undefined, changedWhen: Value | undefined): boolean =>
  SAFE_METHOD.test(String(method ?? "GET")) && (changedWhen === undefined || isPlainlyFalse(changedWhen));

/** A condition about the body alone must not let an error page pass. */
const judgesStatus = (failedWhen: Value | undefined): boolean =>
  [failedWhen].flat().some((test) => typeof test === "string" && parseCondition(test, () => ({})).mentions("status"));

function contentOf({ body, headers }: HttpResponse): string {
  const [, charset = "utf-8"] = /charset="?([\w-]+)/i.exec(headers["content-type"] ?? "") ?? [];
  try {
    return new TextDecoder(charset).decode(body);
  } catch {
    return new TextDecoder().decode(body);
  }
}

/** Many small servers send JSON under another type. */
function jsonOf(content: string, type = ""): Value {
  try {
    return /json/i.test(type) || /^\s*[[{]/.test(content) ? parseJson(content) : null;
  } catch (error) {
    if (error instanceof CallError) return null;
    throw error;
  }
}

function* send(exchange: Exchange): Asking<Done> {
  let response: HttpResponse = { status: NO_RESPONSE, headers: {}, body: Buffer.alloc(0), url: "" };
  try {
    response = yield* curl(exchange.request);
    exchange.answer = { content: contentOf(response) };
  } catch (error) {
    if (!(error instanceof CurlError)) throw error;
    exchange.answer = { content: "", error };
  }
  const { status, headers, url } = response;
  const { content } = exchange.answer;
  const json = jsonOf(content, headers["content-type"]);
  return {
    result: mapping({
      status,
      headers: fromJson(headers),
      url,
      json,
      content: exchange.savesContent ? content : undefined,
    }),
  };
}

export const http = builtIn({
  description: "Makes an HTTP request from the host. It saves {status, headers, url, json}, also when it fails.",
  saves: true,
  data: ["body"],
  conditions: RESULT_CONDITIONS,
  properties: {
    type: "object",
    additionalProperties: false,
    required: ["url"],
    properties: {
      url: text("An http or https URL, as the host sees it."),
      method: {
        ...text("GET and HEAD change nothing, so a plan sends them. Any other is a change."),
        pattern: "^[A-Za-z-]+$",
        default: "GET",
      },
      headers: { type: "object", additionalProperties: { type: "string" }, description: "A map of names to values." },
      body: { description: "Text, or a map or a list to encode." },
      body_format: { enum: BODY_FORMATS, description: "By default json for a map or a list, and raw for text." },
      status_code: {
        type: ["integer", "array"],
        items: { type: "integer", minimum: 100, maximum: 599 },
        minimum: 100,
        maximum: 599,
        minItems: 1,
        description: "The status that counts as success, or a list of them. By default any from 200 to 299.",
      },
      return_content: flag("Also save the body as text, under content.", false),
      url_username: text("For basic authentication."),
      url_password: { type: "string", description: "For basic authentication." },
      validate_certs: flag("Check the server's certificate.", true),
      ca_path: text("A PEM file on the host, with the certificates to trust."),
      follow_redirects: {
        enum: ["safe", "all", "none", "true", "false"],
        description: "safe follows those of GET and HEAD. That is the default, unless status_code names a redirect.",
      },
      timeout: { ...seconds("The seconds for the whole request, with its redirects."), minimum: 0.1, default: 30 },
      failed_when: { description: "A condition that sees the result's keys and content, as in (ne json.state 'up')." },
      changed_when: { description: "The same. It decides whether the request was a change. A plan does not send it." },
    },
  },
  isCheck: (keys) => isSafe(keys.get("method"), keys.get("changed_when")),
  check({ url, url_username: username, url_password: password }) {
    const parsed = parseUrl(url);
    if (password !== undefined && username === undefined && parsed.username === "")
      throw new CallError("`url_password` needs `url_username`");
  },
  async prepare(given, task): Promise<Exchange> {
    const method = given.method.toUpperCase();
    const url = parseUrl(given.url);
    const body = await task.render("body");
    if (body === null) throw new CallError("body is given a null value", { hint: 'For an empty one, write body: "".' });
    if (body !== undefined && SAFE_METHOD.test(method))
      throw new CallError(`a ${method} request takes no body`, { hint: "Give another method, such as POST." });
    const statuses = given.status_code === undefined ? undefined : ([given.status_code].flat() as number[]);
    const follows =
      given.follow_redirects ?? (statuses?.some((status) => status >= 300 && status < 400) ? "none" : "safe");
    const request: HttpRequest = {
      url: given.url,
      method,
      writes: !isSafe(method, task.written("changed_when")),
      ...encodeBody(body, given.body_format, (given.headers ?? {}) as Record<string, string>),
      username: given.url_username,
      password: given.url_password,
      followsRedirects: follows === "safe" ? SAFE_METHOD.test(method) : follows === "all" || follows === "true",
      seconds: given.timeout,
      validateCerts: given.validate_certs,
      caPath: given.ca_path,
    };
    for (const credential of credentialsIn(request, url, body)) task.scope.onReveal(new Sensitive(credential));
    return { request, line: requestLine(method, url), statuses, savesContent: given.return_content };
  },
  query({ request: { writes, headers = {}, body }, line }) {
    if (!writes) return { need: "passive" };
    const head = [line, ...Object.entries(headers).map(([name, value]) => `${name}: ${value}`)].join("\n");
    return { need: "execute", diff: body === undefined ? head : `${head}\n\n${body}` };
  },
  passive: send,
  execute: send,
  async conclude(done, task, { request, line, statuses, answer }) {
    const { content = "", error } = answer ?? {};
    const result: Mapping = new Map([...(done.result as Mapping), ["content", content]]);
    const status = result.get("status") as number;
    const url = parseUrl(request.url);
    const failedWhen = task.written("failed_when");
    const refusal = (message: string, hint?: string): CallError => {
      // A secret is masked first, as one that is cut in two would not be recognised.
      const shown = withoutTokens(task.mask(content.trim().slice(0, 100 * MAX_SHOWN)), url);
      const excerpt = shown.length > MAX_SHOWN ? `${shown.slice(0, MAX_SHOWN)}...` : shown;
      return new CallError(message, { detail: `${line}\n${excerpt}`.trim(), hint });
    };
    if (!isPlainlyFalse(failedWhen)) {
      if (error !== undefined) throw error;
      const isWanted = statuses?.includes(status) ?? (judgesStatus(failedWhen) || (status >= 200 && status < 300));
      if (!isWanted) {
        const hint = "If that status is fine, list it under status_code. To wait for another, set and.retry.";
        throw refusal(`the server answered ${status}, not ${statuses?.join(" or ") ?? "2xx"}`, hint);
      }
      if (await holdsFor(result, task, "failed_when")) throw refusal(`failed_when holds, after the status ${status}`);
    }
    const { earlierChanges } = task;
    const mayDiffer = isLoopback(url.hostname) ? earlierChanges === "here" : earlierChanges;
    if (task.isSaved && mayDiffer) throw new KnownAtApply("an earlier task may change what the server answers");
    return { result: done.result, changed: await holdsFor(result, task, "changed_when") };
  },
});
