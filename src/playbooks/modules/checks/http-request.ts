import { unescape as percentDecode } from "node:querystring";
import { withoutAddressPasswords } from "../../../diagnostics/address-passwords.js";
import { MASK } from "../../../documents/secret-mask.js";
import { isContainer, isMapping, type Value } from "../../../documents/value.js";
import { writeCompactJson } from "../../../documents/write-json.js";
import { printValue } from "../../handlebars/index.js";
import { CallError } from "../contract.js";
import type { HttpRequest } from "../curl.js";

export const BODY_FORMATS = ["raw", "json", "form-urlencoded"] as const;

const CONTENT_TYPES = { json: "application/json", "form-urlencoded": "application/x-www-form-urlencoded" };
const SECRET_NAME = /authorization|cookie|token|secret|passw|(^|[-_]|api)key$/i;
/** A long part of a path or a query, with letters and digits, such as ends the address of a webhook. */
const TOKEN_IN_URL = /(?<=[/=:])(?=[\w-]*\d)(?=[\w-]*[a-z])[\w-]{20,}(?![^/&?])/gi;

/** The body as text, and the headers with its type. A map or a list is JSON unless `format` says otherwise. */
export function encodeBody(
  body: Value | undefined,
  given: (typeof BODY_FORMATS)[number] | undefined,
  headers: Readonly<Record<string, string>>,
): Pick<HttpRequest, "body" | "headers"> {
  if (body === undefined) return { headers };
  const format = given ?? (isContainer(body) ? "json" : "raw");
  const hasType = Object.keys(headers).some((name) => name.toLowerCase() === "content-type");
  return {
    body: bodyText(body, format),
    headers: format === "raw" || hasType ? headers : { ...headers, "Content-Type": CONTENT_TYPES[format] },
  };
}

function bodyText(body: Value, format: (typeof BODY_FORMATS)[number]): string {
  if (!isContainer(body)) return format === "json" ? checkedJson(printValue(body)) : printValue(body);
  if (format === "json") return writeCompactJson(body);
  const fields = [...body.entries()].flatMap(([name, value]) => [value].flat().map((one) => [name, one] as const));
  if (format === "raw" || !isMapping(body) || fields.some(([, value]) => isContainer(value))) {
    const wanted = format === "raw" ? "text" : "text, or a map of plain values and lists of them";
    throw new CallError(`a ${format} body must be ${wanted}`, { hint: "To send it as JSON, leave body_format out." });
  }
  return new URLSearchParams(
    fields.map(([name, value]): [string, string] => [`${name}`, printValue(value)]),
  ).toString();
}

function checkedJson(text: string): string {
  try {
    JSON.parse(text);
    return text;
  } catch {
    throw new CallError("the body is not valid JSON", {
      hint: "Write it as a map, whose values are then escaped. For a variable that holds one, write body: !Var name.",
    });
  }
}

/** What is a credential by its place in a request, though it was not marked as a secret. */
export function credentialsIn({ password, headers = {} }: HttpRequest, url: URL, body: Value | undefined): string[] {
  const ofHeaders = Object.entries(headers).flatMap(([name, value]) =>
    SECRET_NAME.test(name) ? value.replace(/^(Bearer|Basic|Token) +/i, "") : [],
  );
  return [password ?? "", percentDecode(url.password), ...ofHeaders, ...secretFields(body ?? null)].filter(Boolean);
}

function secretFields(value: Value, name = ""): string[] {
  if (isContainer(value)) return [...value.entries()].flatMap(([key, item]) => secretFields(item, `${key}`));
  return typeof value === "string" && /token|secret|passw|api_?key/i.test(name) ? [value] : [];
}

/** Blanks out whatever looks like a token in the URL. It may be a mere ID, so the rest of the run does not mask it. */
export function withoutTokens(text: string, { pathname, search }: URL): string {
  const tokens = [...((pathname + search).match(TOKEN_IN_URL) ?? [])];
  return withoutAddressPasswords(tokens.reduce((masked, token) => masked.replaceAll(token, MASK), text));
}

/** The method and the address, as they may be shown. */
export const requestLine = (method: string, url: URL): string =>
  `${method} ${withoutTokens(url.origin + url.pathname + url.search, url)}`;
