/** An alias for some text, decided by code. `meaning` completes the sentence "The type is …". */
export interface TextFormat {
  readonly meaning: string;
  test(text: string): boolean;
}

const format = (meaning: string, test: RegExp | TextFormat["test"]): TextFormat => ({
  meaning,
  test: test instanceof RegExp ? (text) => test.test(text) : test,
});

// Loaded on first use, since every worker thread imports this file.
const net = () => process.getBuiltinModule("node:net");

const UNIX_PATH = /^\/(?!\/)[^\n\0]*$/;
const WINDOWS_PATH = /^([a-z]:[\\/]|[\\/]{2}[^\\/\n\0]+[\\/][^\\/\n\0])[^\n\0]*$/i;
const HTTP_URL = /^https?:\/\/[^\s/?#:]\S*$/i;

const isLabel = (label: string): boolean => /^(?!-)[a-z\d-]{1,63}(?<!-)$/i.test(label);

/** A last label of digits would make any mistyped IPv4 address a valid name. */
const isHostName = (text: string): boolean =>
  text.length <= 253 && text.split(".").every(isLabel) && !/(^|\.)\d+$/.test(text);

function isEmail(text: string): boolean {
  const [local = "", domain = "", ...more] = text.split("@");
  return (
    more.length === 0 && local.split(".").every((part) => /^[\w!#$%&'*+/=?^`{|}~-]+$/.test(part)) && isHostName(domain)
  );
}

function isFileMode(text: string): boolean {
  const isClause = (clause: string): boolean => {
    const [who = "", ...changes] = clause.split(/[-+=]/);
    if (who === "" && changes.length === 1 && /^[0-7]{1,4}$/.test(changes[0] as string)) return true;
    return /^[ugoa]*$/.test(who) && changes.length > 0 && changes.every((one) => /^([ugo]|[rwxXst]*)$/.test(one));
  };
  return /^[0-7]{1,4}$/.test(text) || text.split(",").every(isClause);
}

/** `tails` are the lengths that a last, short block can have. Padding may be left out, but must otherwise fill the block. */
function isEncoded(text: string, shape: RegExp, block: number, tails: readonly number[]): boolean {
  if (!shape.test(text)) return false;
  const padding = text.indexOf("=");
  if (padding === -1) return text.length % block === 0 || tails.includes(text.length % block);
  return text.length % block === 0 && tails.includes(padding % block);
}

type Prefix = "never" | "optional" | "required";

function address(meaning: string, bits: number, prefix: Prefix, isAddress: TextFormat["test"]): TextFormat {
  const suffix = {
    never: "with no prefix length",
    optional: "with or without a prefix length",
    required: "with a prefix length",
  };
  return format(`${meaning}, ${suffix[prefix]}`, (text) => {
    const [bare = "", length, ...more] = text.split("/");
    if (more.length > 0 || !isAddress(bare)) return false;
    if (length === undefined) return prefix !== "required";
    return prefix !== "never" && /^(0|[1-9]\d*)$/.test(length) && Number(length) <= bits;
  });
}

const v4 = (prefix: Prefix): TextFormat => address("an IPv4 address", 32, prefix, (text) => net().isIPv4(text));

const V6_FORMS = {
  Any: "",
  Full: " of eight groups",
  Compressed: " that has ::",
  Alternative: " that ends in an IPv4 address",
};

function v6(prefix: Prefix, form: keyof typeof V6_FORMS = "Any"): TextFormat {
  const formOf = (text: string): string =>
    text.includes(".") ? "Alternative" : text.includes("::") ? "Compressed" : "Full";
  const isAddress = (text: string): boolean =>
    net().isIPv6(text) && !text.includes("%") && (form === "Any" || form === formOf(text));
  return address(`an IPv6 address${V6_FORMS[form]}`, 128, prefix, isAddress);
}

const FACILITIES =
  "auth authpriv console cron daemon ftp kern lpr mail news ntp security solaris-cron syslog user uucp";
const LOCAL_FACILITIES = Array.from({ length: 8 }, (_, number) => `local${number}`);

const isFileUrl = (text: string): boolean => /^(file:\/\/|puppet:\/\/[\w.-]*)\/[^/\n\0][^\n\0]*$/.test(text);

/** The aliases of Puppet's stdlib, by what follows `Stdlib::`. */
export const stdlibAliases = (): Record<string, string | TextFormat> => ({
  Absolutepath: "Variant[Stdlib::Unixpath, Stdlib::Windowspath]",
  Unixpath: format("a path that starts with one /", UNIX_PATH),
  Windowspath: format("a path that starts with a drive or a share", WINDOWS_PATH),
  Filemode: format("a mode as text, such as '0644' or 'u=rw,go=r'", isFileMode),
  Filesource: format(
    "an absolute path, or an http, https, file or puppet URL",
    (text) => isFileUrl(text) || [UNIX_PATH, WINDOWS_PATH, HTTP_URL].some((shape) => shape.test(text)),
  ),

  Fqdn: format("a host's name, such as www.example.com", isHostName),
  Host: "Variant[Stdlib::Fqdn, Stdlib::IP::Address::Nosubnet]",
  Email: format("an email address", isEmail),
  MAC: format(
    "6 or 20 pairs of hex digits, joined by : or by -",
    /^[\da-f]{2}([:-])[\da-f]{2}(\1[\da-f]{2}){4}((\1[\da-f]{2}){14})?$/i,
  ),
  HTTPUrl: format("an http or https URL", HTTP_URL),
  HTTPSUrl: format("an https URL", (text) => /^https/i.test(text) && HTTP_URL.test(text)),
  HttpStatus: "Integer[100, 599]",
  ObjectStore: "Variant[Stdlib::ObjectStore::S3Uri, Stdlib::ObjectStore::GSUri]",
  "ObjectStore::S3Uri": format("s3:// and a bucket", /^s3:\/\/[^\s/][^\n]*$/),
  "ObjectStore::GSUri": format("gs:// and a bucket", /^gs:\/\/[^\s/][^\n]*$/),

  Port: "Integer[0, 65535]",
  "Port::Privileged": "Integer[1, 1023]",
  "Port::Unprivileged": "Integer[1024, 65535]",
  "Port::User": "Integer[1024, 49151]",
  "Port::Registered": "Integer[1024, 49151]",
  "Port::Dynamic": "Integer[49152, 65535]",
  "Port::Ephemeral": "Integer[49152, 65535]",

  "IP::Address": "Variant[Stdlib::IP::Address::V4, Stdlib::IP::Address::V6]",
  "IP::Address::Nosubnet": "Variant[Stdlib::IP::Address::V4::Nosubnet, Stdlib::IP::Address::V6::Nosubnet]",
  "IP::Address::CIDR": "Variant[Stdlib::IP::Address::V4::CIDR, Stdlib::IP::Address::V6::CIDR]",
  "IP::Address::V4": v4("optional"),
  "IP::Address::V4::Nosubnet": v4("never"),
  "IP::Address::V4::CIDR": v4("required"),
  "IP::Address::V6": v6("optional"),
  "IP::Address::V6::CIDR": v6("required"),
  "IP::Address::V6::Full": v6("optional", "Full"),
  "IP::Address::V6::Compressed": v6("optional", "Compressed"),
  "IP::Address::V6::Alternative": v6("optional", "Alternative"),
  "IP::Address::V6::Nosubnet": v6("never"),
  "IP::Address::V6::Nosubnet::Full": v6("never", "Full"),
  "IP::Address::V6::Nosubnet::Compressed": v6("never", "Compressed"),
  "IP::Address::V6::Nosubnet::Alternative": v6("never", "Alternative"),

  Base64: format("text in Base64, on one line", (text) => isEncoded(text, /^[a-z\d+/]+={0,2}$/i, 4, [2, 3])),
  Base32: format("text in Base32, on one line", (text) =>
    isEncoded(text, /^([A-Z2-7]+|[a-z2-7]+)={0,6}$/, 8, [2, 4, 5, 7]),
  ),
  Datasize: format("a size such as 512M or 2GB", /^\d+(b|[kmgt]b?)$/i),
  Yes_no: format("the text yes or no, in any case", /^(yes|no)$/i),
  Syslogfacility: `Enum[${[...FACILITIES.split(" "), ...LOCAL_FACILITIES].join(", ")}]`,
  CreateResources: "Hash[String[1], Hash[String[1], Any]]",

  "Ensure::Service": "Enum[running, stopped]",
  "Ensure::File": "Enum[absent, directory, file, link, present]",
  "Ensure::File::File": "Enum[absent, file]",
  "Ensure::File::Directory": "Enum[absent, directory]",
  "Ensure::File::Link": "Enum[absent, link]",
});
