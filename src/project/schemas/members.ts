import type { LoadedPlugin } from "../../host/plugins.js";
import type { PluginDescription } from "../../host/runtime/protocol.js";
import { type TypeScope, typesOfPlugin } from "../../schemas/puppet/aliases.js";

/** The plugins' types, modules or steps, by the names that a user writes. */
export function membersOf<Section extends "parsers" | "modules" | "steps">(
  plugins: readonly LoadedPlugin[],
  section: Section,
): [name: string, member: PluginDescription[Section][string], types: TypeScope][] {
  return plugins.flatMap(({ prefix, running }) =>
    Object.entries(running.description[section]).map(
      ([key, member]): [string, PluginDescription[Section][string], TypeScope] => [
        `${section === "parsers" ? prefix : prefix.toLowerCase()}::${key}`,
        member,
        typesOfPlugin(running.description),
      ],
    ),
  );
}
