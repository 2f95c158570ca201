import { failure } from "../../diagnostics/diagnostic.js";
import { suggest } from "../../diagnostics/suggest.js";
import type { LoadedPlugin } from "../../host/plugins.js";
import { lacksGrant } from "../../host/runtime/asks.js";

export interface RoleLocation {
  readonly folder: string;
  /** For a shared role, its plugin, and the name that this project knows it by. */
  readonly plugin?: LoadedPlugin;
  readonly name?: string;
}

export function sharedRolesOf(plugin: LoadedPlugin): Required<RoleLocation>[] {
  const { roles } = plugin.running.bundle;
  return roles.names.map((key) => ({
    plugin,
    name: `${plugin.prefix.toLowerCase()}::${key}`,
    folder: roles.folderOf(key),
  }));
}

/** Finds a role such as `acme::web`, which must be allowed to run. `local` is a folder that has the same name. */
export function findSharedRole(
  name: string,
  local: string | undefined,
  plugins: readonly LoadedPlugin[],
): RoleLocation {
  const namespace = name.slice(0, name.lastIndexOf("::"));
  const owner = plugins.find(({ prefix }) => prefix.toLowerCase() === namespace);
  const found = owner && sharedRolesOf(owner).find((role) => role.name === name);
  if (found === undefined) {
    if (local !== undefined) return { folder: local };
    const known = plugins.flatMap(sharedRolesOf).map((role) => role.name);
    const aliased = known.find((one) => one.endsWith(name.slice(namespace.length)));
    const otherwise = owner ? `The plugin ${owner.label} has no such role.` : "Add its plugin with kombustion add.";
    throw failure("unknown-role", `There is no role called ${name}.`, {
      hint: aliased ? `Did you mean ${aliased}?` : (suggest(name, known) ?? otherwise),
    });
  }
  const { label, grants, place } = found.plugin;
  if (local !== undefined) {
    throw failure("bad-role", `The plugin ${label} has the role ${name}, and so does ${local}.`, {
      hint: "Rename that folder, or give the plugin an Alias.",
    });
  }
  if (grants.includes("commands")) return found;
  throw failure("ask-refused", lacksGrant(`The role ${name}`, "commands"), {
    hint:
      place.line === undefined
        ? "--load-plugin grants nothing. Add the plugin with kombustion add, and give it Allow: [commands] in the manifest."
        : `That is your full authority on the play's hosts. To give it, add Allow: [commands] to Plugins.${label} in ${place.file}.`,
  });
}
