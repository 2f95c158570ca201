import { child, Deferred, isContainer, Sensitive, type Value } from "../../documents/value.js";
import { printValue } from "../handlebars/index.js";
import { isComputed } from "../language/keys.js";
import type { Play, Task } from "../language/model.js";
import { tasksInside } from "../language/tree.js";
import type { Variable } from "../variables/layer.js";

const SECRET_WORD =
  "passw|passphrase|(?<![a-z])(pass|pwd?)(?![a-z])|secret|token|credential|(api|private|access)[_-]?key";
const SECRET_NAME = new RegExp(SECRET_WORD, "i");
const SECRET_ASSIGNMENT = new RegExp(String.raw`(${SECRET_WORD})[\w-]{0,40}["']?\s*[=:]`, "i");
const HASH = /\$[\w-]+\$[\w./+=,$-]{12}|\{(S?SHA\d*|S?MD5|CRYPT)\}|SCRAM-SHA-\d+\$/;
const PRIVATE_KEY = /PRIVATE KEY|AGE-SECRET-KEY-|PuTTY-User-Key-File/;

/**
 * Gives the label of each of a task's items in the output. A label is the item's number unless the item is a plain
 * scalar, and neither its text, the name that it comes from nor a key that it goes to suggests a secret.
 */
export function itemLabels(task: Task, play: Play): (item: Variable, index: number) => string {
  const written = task.modifiers.get("items");
  const readers = task.tag === "include" ? [task, ...tasksInside(task, play)] : [task];
  const areSecret =
    (!Array.isArray(written) && mentions(written, SECRET_NAME)) || readers.some(({ keys }) => takesItemAsSecret(keys));
  return ({ value }, index) => {
    const entry = Array.isArray(written) ? child(written, index) : undefined;
    const isHidden =
      areSecret ||
      (isComputed(entry) && mentions(entry, SECRET_NAME)) ||
      isContainer(value) ||
      value instanceof Sensitive ||
      value instanceof Deferred ||
      [SECRET_ASSIGNMENT, HASH, PRIVATE_KEY].some((pattern) => mentions(value, pattern));
    return isHidden ? `item ${index + 1}` : printValue(value);
  };
}

const mentions = (value: Value | undefined, pattern: RegExp): boolean =>
  isContainer(value)
    ? [...value.values()].some((inner) => mentions(inner, pattern))
    : typeof value === "string" && pattern.test(value);

const takesItemAsSecret = (keys: Value): boolean =>
  isContainer(keys) &&
  [...keys.entries()].some(([key, value]) =>
    SECRET_NAME.test(String(key)) ? isComputed(value) && mentions(value, /\bitem\b/) : takesItemAsSecret(value),
  );
