import { rewriteEntries } from "../../../documents/rewrite.js";
import { child, isContainer, isMapping, Numeral, toJson, type Value } from "../../../documents/value.js";
import type { LoadedPlugin } from "../../../host/plugins.js";
import { readJetFile } from "../../../playbooks/language/files.js";
import { sharedRolesOf } from "../../../playbooks/language/shared-role.js";
import type { RoleDocs } from "./docs-model.js";

/** A plugin's roles, under the names that this project uses for them. No call in a default is made. */
export function describeRoles(plugin: LoadedPlugin): Record<string, RoleDocs> {
  return Object.fromEntries(
    sharedRolesOf(plugin).map(({ name, folder }) => {
      const written = readJetFile(plugin.running.bundle.roles, `${folder}/role.yml`);
      const [description, defaults] = [child(written, "description"), child(written, "defaults")];
      const docs = {
        description: typeof description === "string" ? description : undefined,
        defaults: isMapping(defaults) ? (toJson(withSpelling(defaults)) as RoleDocs["defaults"]) : {},
      };
      return [name, docs];
    }),
  );
}

/** A version such as 1.10 must not be shown as 1.1. */
function withSpelling(value: Value): Value {
  if (value instanceof Numeral) return value.text;
  return isContainer(value) ? rewriteEntries(value, withSpelling) : value;
}
