import { nearest, suggest } from "../diagnostics/suggest.js";
import { childMapping, type Mapping } from "../documents/value.js";
import type { LoadedPlugin } from "../host/plugins.js";
import { reservedPrefix } from "../host/prefixes.js";
import { resourceTypes } from "./for-each.js";

export interface PluginType {
  readonly plugin: LoadedPlugin;
  readonly parser: string;
}

/** The resource types of the loaded plugins. `emitter` is the plugin whose output a type appears in. */
export class PluginTypes {
  readonly #byName = new Map<string, PluginType>();

  constructor(private readonly plugins: readonly LoadedPlugin[]) {
    for (const plugin of plugins) {
      for (const parser of Object.keys(plugin.running.description.parsers)) {
        this.#byName.set(`${plugin.prefix}::${parser}`, { plugin, parser });
      }
    }
  }

  get isEmpty(): boolean {
    return this.plugins.length === 0;
  }

  find(type: string, emitter?: LoadedPlugin): PluginType | undefined {
    if (emitter === undefined) return this.#byName.get(type);
    // A plugin's code cannot know the aliases that a manifest gives to it or to others.
    const declared = (plugin: LoadedPlugin): PluginType | undefined => {
      const prefix = plugin.running.description.prefix;
      return type.startsWith(`${prefix}::`) ? this.#byName.get(plugin.prefix + type.slice(prefix.length)) : undefined;
    };
    return declared(emitter) ?? this.#byName.get(type) ?? this.plugins.map(declared).find(Boolean);
  }

  /** The plugin under whose prefix `type` lies, whether or not it has that type. */
  owner(type: string, emitter?: LoadedPlugin): LoadedPlugin | undefined {
    if (reservedPrefix(type) !== undefined) return undefined;
    if (emitter !== undefined && type.startsWith(`${emitter.running.description.prefix}::`)) return emitter;
    return this.find(type, emitter)?.plugin ?? this.plugins.find(({ prefix }) => type.startsWith(`${prefix}::`));
  }

  suggest(type: string, owner: LoadedPlugin): string | undefined {
    const meant = nearest(type, this.#byName.keys());
    const owned = [...this.#byName].filter(([, { plugin }]) => plugin === owner).map(([name]) => name);
    return suggest(type, meant === undefined ? owned : [meant]);
  }

  /** The type that a user who wrote `type`, which no plugin has, may have meant. */
  meant(type: string): string | undefined {
    const aliased = this.plugins.map((plugin) => this.find(type, plugin)).find(Boolean);
    return aliased ? `${aliased.plugin.prefix}::${aliased.parser}` : nearest(type, this.#byName.keys(), 2);
  }
}

/** False if the template can be expanded without starting a sandbox. */
export function mayUsePlugins(template: Mapping): boolean {
  for (const [type] of resourceTypes(childMapping(template, "Resources"))) {
    if (reservedPrefix(type) === undefined) return true;
  }
  return false;
}
