import type { LoadedPlugin } from "../../../host/plugins.js";
import type { Workspace } from "../../../host/project.js";
import type { PluginDescription } from "../../../host/runtime/protocol.js";

/** Every type alias for `types`, or else the one that `word` names. Undefined if it names none. */
export async function describeAliases(
  word: string,
  workspace: Workspace,
  plugins: readonly LoadedPlugin[],
): Promise<Record<string, string> | undefined> {
  if (word !== "types" && !/::[A-Z]/.test(word)) return undefined;
  const [{ typesOfProject }, { stdlib }] = await Promise.all([
    import("../../../functions/project-types.js"),
    import("../../../schemas/puppet/aliases.js"),
  ]);
  const ofPlugins = plugins.flatMap(({ prefix, running }) =>
    Object.entries(withProjectNames(running.description, prefix).types ?? {}).map(([key, type]) => [
      `${prefix}::${key}`,
      type,
    ]),
  );
  const all = [...typesOfProject(workspace, plugins).aliases, ...stdlib().aliases];
  const described: Record<string, string> = Object.fromEntries([
    ...all.map(({ type }) => [type.text, type.definition]),
    ...ofPlugins,
  ]);
  if (word === "types") return described;
  return Object.hasOwn(described, word) ? { [word]: described[word] as string } : undefined;
}

/** A plugin's description, with its type aliases under the prefix that it has in this project. */
export function withProjectNames(description: PluginDescription, prefix: string): PluginDescription {
  const keys = Object.keys(description.types ?? {});
  if (keys.length === 0 || prefix === description.prefix) return description;
  // The names were checked when the plugin was loaded, and have no character that a pattern would read.
  const own = new RegExp(`(?<![\\w:])${description.prefix}::(?=(${keys.join("|")})(?![\\w:]))`, "g");
  return JSON.parse(JSON.stringify(description), (_key, value) =>
    typeof value === "string" ? value.replace(own, `${prefix}::`) : value,
  );
}
