import { failure } from "../../diagnostics/diagnostic.js";
import { placeOf } from "../../documents/spans.js";
import { type Container, child, type Key, type Mapping } from "../../documents/value.js";
import { joined } from "../handlebars/index.js";
import { unwrapped } from "../handlebars/values.js";
import type { Task } from "../language/model.js";
import { isOneTag, templateAt, templatedEntries } from "../language/texts.js";
import type { VariableScope } from "../variables/scope.js";

/** Without one of these, a task would still run, but would check less or act on something else. */
const NOT_OMITTED = new Set([
  ...["package", "signed_by", "gpgkey", "fingerprint", "checksum", "include", "exclude", "exclude_hosts"],
  ...["username", "password", "url_username", "url_password", "headers", "ca_path", "status_code"],
  ...["home", "key_options", "path", "port", "search_regex", "sysctl_file", "value"],
]);

/** Empty text is a valid value for these, so their schemas cannot catch a null, which prints as nothing. */
const MAY_BE_EMPTY = new Set(["content", "body", "value", "url_password", "key_options", "headers", "exclude_hosts"]);

/** A null in any part of these would name another resource, or drop one of several keys. */
const WHOLE = new Set(["url", "key"]);

/** Throws if a variable or a call gives null where that would pass for an absent key or for empty text. */
export async function refuseNulls({ tag, keys }: Task, rendered: Mapping, scope: VariableScope): Promise<void> {
  const refusal = (key: string, holder: Container, at: Key, hint: string): Error =>
    failure("bad-task", `!${tag}: ${key} is given a null value.`, { ...placeOf(holder, [at]), hint });
  for (const key of keys.keys()) {
    if (rendered.get(key) === null && (NOT_OMITTED.has(key) || (tag === "git" && key === "version")))
      throw refusal(key, keys, key, "Check its variables. To do without it, leave the key out of the task.");
    if (!MAY_BE_EMPTY.has(key) && !WHOLE.has(key)) continue;
    for (const [holder, at] of templatedEntries(keys, key)) {
      const isField = holder !== keys && (key === "content" || key === "body");
      if (!WHOLE.has(key) && (isField || !isOneTag(child(holder, at)))) continue;
      await scope.render(templateAt(holder, at), (fragments) => {
        if (!fragments.some(({ value }) => value !== undefined && unwrapped(value) === null)) return joined(fragments);
        throw refusal(key, holder, at, 'Check its variables. If empty text is meant, set the variable to "".');
      });
    }
  }
}
