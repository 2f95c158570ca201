// Git keeps no modes, so in a checkout these are as readable as any other file.
const CREDENTIALS =
  /^(\.(ssh|gnupg|aws|kube|netrc|pgpass|my\.cnf|npmrc|pypirc|git-credentials|envrc)|id_(rsa|dsa|ecdsa|ed25519)|.*\.(env|p12|pfx)|\.env\.(?!example$|sample$).*)$/i;

/** The marker, then a key's body or the headers of an encrypted one. It may be indented, or inside a JSON string. */
export const PRIVATE_KEY =
  /-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY( BLOCK)?-----(\s|\\[rn]){0,80}([\w+/]{40}|[\w+/][\w+/=\s\\]{0,8000}-----END|(Proc-Type|Version|Comment): )/;

/** A larger file is not searched for a key. */
export const MAX_SEARCHED_BYTES = 1024 * 1024;

/** Whether the path's name, or that of a folder in it, is one that keys and logins are kept under. */
export const namesCredential = (path: string): boolean => path.split("/").some((part) => CREDENTIALS.test(part));

/** A binary does not count, since a program that handles keys may have the marker too. */
export const holdsKey = (bytes: Buffer): boolean =>
  bytes.includes("PRIVATE KEY") && !bytes.includes(0) && PRIVATE_KEY.test(bytes.toString("latin1"));

/** The same for a path on a host. `.ssh` does not count there, since its user must be able to read its other files. */
export const isCredentialDestination = (path: string): boolean =>
  /(^|\/)\.(aws|kube|gnupg)\//.test(path) || CREDENTIALS.test(path.slice(path.lastIndexOf("/") + 1));
