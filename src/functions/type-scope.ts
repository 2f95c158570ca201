import { BUILT_IN_TYPES, type TypeScope, typesOfPlugin } from "../schemas/puppet/aliases.js";
import { mentionsAlias } from "../schemas/puppet/types.js";
import type { Frame } from "./frame.js";

/** The names that a call's type expression can use. A plugin's code has its own aliases, and never the project's. */
export async function typeScopeOf(text: string, { caller, runtime }: Frame): Promise<TypeScope> {
  if (!mentionsAlias(text)) return BUILT_IN_TYPES;
  if (caller !== undefined) return typesOfPlugin(caller.plugin.running.description);
  return (await import("./project-types.js")).typesFor(text, runtime.context);
}
