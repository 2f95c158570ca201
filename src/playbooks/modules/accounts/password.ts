import type { Asking } from "../../../plugin-api/asks.js";
import { host } from "../asks.js";
import { CallError } from "../contract.js";
import { compare, type Difference } from "../differences.js";

const SALT = "[^$:\\s]*";
const digest = (length: number): string => `[./A-Za-z0-9]{${length}}`;

/** The hashes of crypt(5). The old DES form is left out, as it cannot be told from a password of 13 letters. */
const HASHES = [
  `\\$1\\$${SALT}\\$${digest(22)}`,
  `\\$2[abxy]\\$\\d\\d\\$${digest(53)}`,
  `\\$5\\$(rounds=\\d+\\$)?${SALT}\\$${digest(43)}`,
  `\\$6\\$(rounds=\\d+\\$)?${SALT}\\$${digest(86)}`,
  `\\$7\\$${SALT}\\$${digest(43)}`,
  `\\$g?y\\$${SALT}\\$${SALT}\\$${digest(43)}`,
];
const PASSWORD_FIELD = new RegExp(`^(!?(${HASHES.join("|")})|[!*]+)$`);

export interface PasswordKeys {
  readonly user: string;
  readonly password?: string | undefined;
  readonly password_lock?: boolean | undefined;
  readonly update_password: "always" | "on_create";
}

/** No message quotes the value, which may be the password itself. */
export function checkPassword({ password, password_lock }: PasswordKeys): void {
  if (password === undefined) return;
  if (!PASSWORD_FIELD.test(password.trim())) {
    throw new CallError("`password` must be a whole hash, not the password itself", {
      hint: 'Make one with `openssl passwd -6` or `mkpasswd`. For an account with no password, write "*".',
    });
  }
  if (password_lock === false && password.startsWith("!"))
    throw new CallError("a `password` that starts with ! is locked, which contradicts `password_lock: false`");
}

const hashIn = (field: string): string => field.replace(/^!+/, "").replace(/^\*.*/, "");

/** A bare `!` is how useradd marks a password that was never set, so it is no lock. */
const isLocked = (field: string): boolean => field.startsWith("!") && hashIn(field) !== "";

/** The shadow file's field as the task wants it. A lock stays unless the task ends it. */
function wantedField(found: string, password: string | undefined, lock: boolean | undefined): string {
  const field = password?.trim() ?? found;
  if (hashIn(field) === "") return lock && field === "" ? "!" : field;
  return `${(lock ?? (isLocked(found) || isLocked(field))) ? "!" : ""}${hashIn(field)}`;
}

export const firstField = ({ password, password_lock }: PasswordKeys): string | undefined =>
  password === undefined ? undefined : wantedField("!", password, password_lock);

export const describeField = (field: string): string =>
  field === "" ? "(empty)" : hashIn(field) === "" ? "(none)" : isLocked(field) ? "(a hash, locked)" : "(a hash)";

/** getent answers alike for a missing entry and for a file that it may not read, so the file itself is read. */
function* currentField(user: string): Asking<string> {
  const program = '$1 == ENVIRON["name"] { print ":" $2; exit }';
  const { rc, out, err } = yield* host.probe(["awk", "-F:", program, "/etc/shadow"], { env: { name: user } });
  if (rc !== 0) {
    throw new CallError("cannot read /etc/shadow, so the password cannot be compared", {
      detail: err.trim(),
      hint: "Run the task as root, with `sudo`. A plan needs that too.",
    });
  }
  if (out !== "") return out.slice(1).trimEnd();
  throw new CallError("the user is not in /etc/shadow", { hint: "Only a local account's password can be set." });
}

/** How the password of an existing user has to change, and its new `field`. */
export function* passwordChange(task: PasswordKeys): Asking<{ differences: Difference[]; field?: string }> {
  const password = task.update_password === "always" ? task.password : undefined;
  if (password === undefined && task.password_lock === undefined) return { differences: [] };
  const found = yield* currentField(task.user);
  const field = wantedField(found, password, task.password_lock);
  if (field === found) return { differences: [] };
  if (hashIn(field) !== "" && hashIn(field) === hashIn(found) && isLocked(field) !== isLocked(found))
    return { field, differences: compare("password_lock", String(isLocked(found)), String(isLocked(field))) };
  const after = hashIn(found) === "" ? describeField(field) : describeField(field).replace("a hash", "another hash");
  return { field, differences: [{ field: "password", diff: `password: ${describeField(found)} -> ${after}` }] };
}

/** The hash goes to chpasswd's input, as anyone on the host can see a program's arguments. */
export function* setPassword(user: string, field: string): Asking<void> {
  yield* host.change(["chpasswd", "-e"], { input: `${user}:${field}\n`, mustFinish: true });
}

/** Runs useradd, and removes the user again if the password cannot be set, since `on_create` would never retry. */
export function* addWithPassword(useradd: readonly string[], user: string, field: string): Asking<void> {
  const script = 'user=$1; shift; "$@" </dev/null || exit; chpasswd -e || { userdel -- "$user"; exit 1; }';
  const { rc, err } = yield* host.attempt(["sh", "-c", script, "sh", user, ...useradd], {
    input: `${user}:${field}\n`,
    mustFinish: true,
  });
  if (rc !== 0) throw new CallError("cannot create the user with its password", { detail: err.trim() });
}
