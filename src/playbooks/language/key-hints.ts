import type { Mismatch } from "../../schemas/check.js";
import { AND, WITH } from "./modifiers.js";

/** The correct place for a key that is in the wrong map, or has Ansible's name. */
const CORRECT_KEYS = new Map([
  ...Object.keys(WITH.properties).map((key) => [key, `with.${key}`] as const),
  ...Object.keys(AND.properties).map((key) => [key, `and.${key}`] as const),
  ...["owner", "group", "mode"].map((key) => [key, `attributes.${key}`] as const),
  ...Object.entries({
    when: "with.condition",
    loop: "with.items",
    with_items: "with.items",
    become: "with.sudo",
    become_user: "with.sudo",
    listen: "with.subscribe",
    retries: "and.retry",
    register: "save",
    check_mode: "read_only: true, on a !shell that a plan should run",
    until: "failed_when, with the opposite condition and and.retry",
    createhome: "create_home",
    block: "tasks",
  }),
]);

const PACKAGES = "!(apt|dnf|yum|zypper|pacman|homebrew)";

/** Advice on Ansible's keys, by a pattern for the task's tag and the key. The first that matches counts. */
const ADVICE = Object.entries({
  [`${PACKAGES} pkg`]: "Write it as package.",
  [`${PACKAGES} state`]: "For absent, write remove: true. For latest, write update: true. For present, leave it out.",
  "!sd_service state":
    "For started, write started: true, and for stopped, started: false. For restarted, write restart: true. For reloaded, write reload: true.",
  "!file state":
    "For absent, write remove: true. For directory, use !directory. For link, use !kombustion::host::symlink. Otherwise leave it out.",
  "!(directory|user|group|authorized_key|sysctl|\\w+_repository|kombustion::host::\\w+) state":
    "Leave it out for present, and write remove: true for absent.",
  "!user group": "Write the primary group as gid, and any others as groups.",
  "!user comment": "Write it as gecos.",
  "!git dest": "Write it as path.",
  "!git (tag|commit|ref)": "Write it as version.",
  "!unarchive extra_opts": "Use strip_components, include, exclude, same_owner or same_permissions.",
  "!zypper_repository runrefresh":
    "A change is followed by a refresh. For one on every run, use !zypper with update_cache.",
});

/** What to write for a module of Ansible's that has another name here. */
const MODULE_ADVICE = Object.entries({
  get_url: "Write it as !download.",
  uri: "Write it as !http.",
  "command|raw": "Write it as !shell, with the command under cmd.",
  "service|systemd|systemd_service": "Write it as !sd_service.",
  apt_key: "Give the key as signed_by of !deb822_repository or !apt_repository.",
  rpm_key: "Give the key as gpgkey of !yum_repository or !zypper_repository.",
  lineinfile: "Write it as !kombustion::host::line_in_file, after kombustion add kombustion:host.",
  set_fact: "Write it as !set, with the variables under vars.",
  "setup|gather_facts": "Write it as !facts.",
  package: "Use the host's own package manager: !apt, !dnf, !zypper, !pacman or !homebrew.",
  wait_for_connection: "!reboot itself waits for the host to return. To wait for a port, use !wait_for.",
  "(include|import)_tasks": "Write it as !include.",
});

const adviceOn = (subject: string, table: readonly [string, string][]): string | undefined =>
  table.find(([pattern]) => new RegExp(`^(${pattern})$`).test(subject))?.[1];

export const moduleHint = (name: string): string | undefined =>
  adviceOn(name.replace(/^ansible\.\w+\./, ""), MODULE_ADVICE);

const PLAY_ADVICE = new Map([
  ["serial", "Write it as batch_size."],
  ["any_errors_fatal", "Write max_fail_percentage: 0."],
]);

export function withPlayKeyHint(mismatch: Mismatch): Mismatch {
  const hint = mismatch.kind === "unknown-key" ? PLAY_ADVICE.get(String(mismatch.path.at(-1))) : undefined;
  return hint === undefined ? mismatch : { ...mismatch, hint };
}

/** Gives common faults in a task a better hint than the key's description. `tag` has its `!`. */
export function withKeyHint(mismatch: Mismatch, tag = ""): Mismatch {
  const { kind, path, message, hint } = mismatch;
  const subject = `${tag} ${path.join(".")}`;
  const advice = kind === "unknown-key" ? adviceOn(subject, ADVICE) : undefined;
  if (advice !== undefined) return { ...mismatch, hint: advice };
  const correctKey = kind === "unknown-key" ? CORRECT_KEYS.get(String(path.at(-1))) : undefined;
  if (correctKey !== undefined && (!correctKey.startsWith("attributes") || hint?.includes("attributes")))
    return { ...mismatch, hint: `Write it as ${correctKey}.` };
  if (kind === "type" && new RegExp(`^${PACKAGES} name$`).test(subject))
    return { ...mismatch, hint: "name describes the task. Write the packages under package." };
  if (kind === "type" && path.at(-1) === "subscribe")
    return { ...mismatch, hint: "A handler has one name. Give the tasks a list under and.notify instead." };
  if (kind === "type" && message.startsWith("must be true or false"))
    return { ...mismatch, hint: "Write true or false." };
  if (kind === "type" && /^must be (text|a string), not a list/.test(message))
    return { ...mismatch, hint: "Give one. For several, use with.items." };
  if (kind === "value" && /empty|at least 1 char/.test(message))
    return { ...mismatch, hint: "Check the variables that it is made from." };
  return mismatch;
}
