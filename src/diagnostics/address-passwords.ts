const MASK = "****";

// A password may have a raw /, @ or quote in it. Digits that end the address's host are a port, and $NAME is no password.
const PASSWORD = /^([^\s:/?#"']*:)(?!\d+[/?#"']|\$\{?\w+\}?@)(?:[^\s/"']+|[^\s@]+)@/;
/** A token in place of a user's name. */
const TOKEN = /^[\w.~%-]{20,}(?=@)/;
const QUERY_SECRET =
  /([?&;](?:[\w-]{0,20}[_-])?(?:password|passwd|pwd|secret|token|api_?key|sig(?:nature)?)=)[^\s&;"']+/gi;
/** Go's `user:password@tcp(host)`, and a password that was typed before the scheme. */
const WITHOUT_SCHEME = /(?<![\w.-])([\w.-]+:)(?!\/\/)[^\s@]{1,200}@(?=(?:tcp|unix)\(|[a-z+]{2,12}:\/\/)/g;

/** `text` with the password in each address blanked out. The scheme, the user, the host and the path stay. */
export function withoutAddressPasswords(text: string): string {
  const named = /@(tcp\(|unix\(|[a-z+]{2,12}:\/\/)/.test(text) ? text.replace(WITHOUT_SCHEME, `$1${MASK}@`) : text;
  if (!named.includes("://")) return named;
  const [before, ...addresses] = named.split("://");
  const hide = (rest: string): string =>
    rest.replace(/^\S+/, (address) =>
      address.replace(PASSWORD, `$1${MASK}@`).replace(TOKEN, MASK).replace(QUERY_SECRET, `$1${MASK}`),
    );
  return [before, ...addresses.map(hide)].join("://");
}
