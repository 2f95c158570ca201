import { withoutAddressPasswords, withoutUrlTokens } from "../../diagnostics/address-passwords.js";
import type { Diagnostic } from "../../diagnostics/diagnostic.js";
import { quotesRepositories } from "../tasks/failures.js";
import type { PlaybookEvent } from "./events.js";

const MAX_ERROR_LENGTH = 4000;
const MAX_ITEM_LENGTH = 60;

/**
 * `event` with secrets masked in each field that a host or a value filled. Long text is shortened only after masking.
 */
export function masked(given: PlaybookEvent, maskSecrets: (text: string) => string): PlaybookEvent {
  const hidesTokens = "module" in given && quotesRepositories(given.module);
  const mask = (text: string): string => {
    const known = withoutAddressPasswords(maskSecrets(text));
    return hidesTokens ? withoutUrlTokens(known) : known;
  };
  const hide = (text: string | undefined): string | undefined => text && mask(text);
  const hideIn = (found: Diagnostic): Diagnostic => ({
    ...found,
    message: withoutMiddle(mask(found.message), MAX_ERROR_LENGTH),
    hint: hide(found.hint),
    sourceLine: hide(found.sourceLine),
  });
  const event = "task" in given ? { ...given, task: withoutAddressPasswords(given.task) } : given;
  if (event.event === "diagnostic") return { ...event, diagnostic: hideIn(event.diagnostic) };
  if (event.event !== "result" && event.event !== "retry") return event;
  const { item, delegate, fields, message, diff, result, errors } = event;
  // Most results of a large run have nothing to mask, and are not copied again.
  if (!(item || delegate || fields || message || diff || result || errors)) return event;
  return {
    ...event,
    item: item && withoutMiddle(mask(item).replace(/\s+/g, " "), MAX_ITEM_LENGTH),
    delegate: hide(delegate),
    message: event.module === "debug" ? message : hide(message),
    diff: hide(diff),
    result: hide(result),
    // A built-in module's fields are names of keys. Only a plugin can put a secret there.
    fields: event.module.includes("::") ? fields?.map(mask) : fields,
    errors: errors?.map(hideIn),
  };
}

/** Shortens text and keeps most of its end, where a program says why it failed. */
function withoutMiddle(text: string, longest: number): string {
  return text.length <= longest ? text : `${text.slice(0, longest / 4)} … ${text.slice((-3 * longest) / 4)}`;
}
