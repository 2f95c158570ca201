import type { Backend, PluginFunction } from "./functions.js";
import type { Module } from "./module.js";
import type { Parser } from "./parser.js";
import type { Step } from "./step.js";

/** The default export of a plugin. */
export interface Plugin {
  /** `Acme` gives the types `Acme::…`. It may contain `::`. `AWS`, `Alexa` and `Custom` are refused. */
  prefix: string;
  description?: string;
  /** Template snippets, as YAML text, that show the plugin in use. */
  examples?: readonly string[];
  /**
   * Type aliases, keyed by what follows the prefix: `{ Port: "Integer[1, 65535]" }`. The plugin's own type expressions
   * name that one `Acme::Port`, whatever `Alias` a manifest gives the plugin.
   */
  types?: Record<string, string>;
  /** Resource types, keyed by what follows the prefix: `Queue`, or `Function::Permission`. */
  parsers?: Record<string, Parser>;
  /** Keyed by what follows the namespace, which is the prefix in lower case: `resolve`, or `net::split`. */
  functions?: Record<string, PluginFunction>;
  /** Named like functions, by `data_hash` or `lookup_key` in `hiera.yaml`. */
  backends?: Record<string, Backend>;
  /** Named like functions. A playbook has one as the tag `!acme::name`. */
  modules?: Record<string, Module>;
  /** Named like functions, by `Function` in a template's `Pipeline` or `input.function` in a Composition. */
  steps?: Record<string, Step>;
}

/** Returns its argument, type-checked. */
export function definePlugin(plugin: Plugin): Plugin {
  return plugin;
}
