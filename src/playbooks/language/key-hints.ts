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

/** Ansible's keys of the package, repository and git modules that have no key of the same meaning here. */
const ADVICE = new Map(
  Object.entries({
    pkg: "Write it as package.",
    state: "For absent, write remove: true. For latest, write update: true. For present, leave it out.",
    runrefresh: "A change is followed by a refresh. For one on every run, use !zypper with update_cache.",
  }),
);

const PLAY_ADVICE = new Map([
  ["serial", "Write it as batch_size."],
  ["any_errors_fatal", "Write max_fail_percentage: 0."],
]);

export function withPlayKeyHint(mismatch: Mismatch): Mismatch {
  const hint = mismatch.kind === "unknown-key" ? PLAY_ADVICE.get(String(mismatch.path.at(-1))) : undefined;
  return hint === undefined ? mismatch : { ...mismatch, hint };
}

/** Gives common faults in a task a better hint than the key's description. */
export function withKeyHint(mismatch: Mismatch): Mismatch {
  const { kind, path, message, hint } = mismatch;
  const correctKey = kind === "unknown-key" ? CORRECT_KEYS.get(String(path.at(-1))) : undefined;
  if (correctKey !== undefined && (!correctKey.startsWith("attributes") || hint?.includes("attributes")))
    return { ...mismatch, hint: `Write it as ${correctKey}.` };
  const advice = kind === "unknown-key" ? ADVICE.get(String(path.at(-1))) : undefined;
  if (advice !== undefined && (path.at(-1) !== "state" || /\b(remove|repository)\b/.test(hint ?? "")))
    return { ...mismatch, hint: advice };
  if (kind === "unknown-key" && path.at(-1) === "state" && hint?.includes("remove") && !hint.includes("started"))
    return { ...mismatch, hint: "Leave it out for present, and write remove: true for absent." };
  if (kind === "unknown-key" && path.at(-1) === "extra_opts")
    return { ...mismatch, hint: "Use strip_components, include, exclude, same_owner or same_permissions." };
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
