const MASK = "****";

// Three things are not passwords: a port (`host:80/`), the end of a JSON string (`",`) and an image's `@sha256:`
// digest.
const IN_URL =
  /(?<=:\/\/)[^\s/:@"]{0,256}:(?!\d+[/?#,"'])((?:(?!",)(?:[^\s/]|(?<=\\) )){1,4096}|[^\s@"']{1,256})@(?!sha256:)/dg;
const TOKEN_AS_USER = /(?<=:\/\/)((?=[a-z_-]{0,19}\d)[\w~%-]{12,19}|[\w.~%-]{20,4096})@/dg;
/** Go's `user:password@tcp(host)`, and a password that was typed before the scheme. */
const BEFORE_SCHEME = /(?<![\w.-])[\w.-]{1,64}:(?!\/\/)([^\s@]{1,200})@(?=(?:tcp|unix)\(|[a-z+]{2,12}:\/\/)/dg;
const ORACLE = /\bjdbc:oracle:\w+:[\w$#]+\/([^\s@]{1,256})@/dg;
const IN_QUERY = /[?&](?:[\w-]{0,20}[_-])?(?:password|passwd|pwd|secret|token|api_?key|sig(?:nature)?)=([^\s&;"']+)/dgi;
/** `password=…` counts only on a line that also has one of these settings of a connection string. */
const CONNECTION_SETTING = /\bjdbc:|\b(?:host|server|data source|user(?: ?id|name)?|uid|dbname|database)=/i;
const PASSWORD_SETTING = /(?<![\w?&-])(?:password|pwd)=('[^']+'|\{[^{}]+\}|[^\s;"']+)/dgi;

const PLACEHOLDER = /^(\$\{.*\}|\$\(.*|\$[A-Z_]+|\{\{.*|\\#*\(.*\)|%s|\*+)$/;
const QUICK_TEST = /@|(?:password|passwd|pwd|secret|token|key|sig|signature)=/i;

/** A long part of a path or a query, with letters and digits, such as ends the address of a webhook. */
const TOKEN_IN_URL = /(?<=[/=:])(?:(?=[\w-]*\d)(?=[\w-]*[a-z])[\w-]{20,}|(?:glpat-|eyJ)[\w.-]{20,})(?![^/&?])/gi;
const PATH_AND_QUERY = /:\/\/[^\s/?]*([/?][^\s"<>]*[\w/=-])/g;

type TextRange = [start: number, end: number];

/** Where the passwords are in a text's URLs and connection strings, in order. The ranges may overlap. */
export function findAddressPasswords(text: string): TextRange[] {
  if (!QUICK_TEST.test(text)) return [];
  const found: TextRange[] = [];
  for (const { 0: line, index } of text.matchAll(/.+/g)) {
    const patterns = [
      ...(line.includes("@") ? [IN_URL, TOKEN_AS_USER, BEFORE_SCHEME, ORACLE] : []),
      ...(line.includes("://") ? [IN_QUERY] : []),
      ...(CONNECTION_SETTING.test(line) ? [PASSWORD_SETTING] : []),
    ];
    for (const match of patterns.flatMap((pattern) => [...line.matchAll(pattern)])) {
      const [start, end] = (match.indices as RegExpIndicesArray)[1] as TextRange;
      if (!PLACEHOLDER.test(match[1] as string)) found.push([index + start, index + end]);
    }
  }
  return found.sort(([left], [right]) => left - right);
}

/** `text` with the password in each address blanked out. The scheme, the user, the host and the path stay. */
export function withoutAddressPasswords(text: string): string {
  let [masked, copied] = ["", 0];
  for (const [start, end] of findAddressPasswords(text)) {
    if (start >= copied) masked += text.slice(copied, start) + MASK;
    copied = Math.max(copied, end);
  }
  return masked + text.slice(copied);
}

/** What looks like a token in the URLs of a text. It may be a mere ID. */
export const findUrlTokens = (text: string): string[] =>
  [...text.matchAll(PATH_AND_QUERY)].flatMap(([, path = ""]) => path.match(TOKEN_IN_URL) ?? []);

/** `text` with the tokens of the URLs in `urls` blanked out, wherever it repeats them. */
export const withoutUrlTokens = (text: string, urls = text): string =>
  [...new Set(findUrlTokens(urls))].reduce((masked, token) => masked.replaceAll(token, MASK), text);
