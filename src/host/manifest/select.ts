import { failure } from "../../diagnostics/diagnostic.js";
import { suggest } from "../../diagnostics/suggest.js";
import type { PluginRequest } from "./read.js";

/** The plugins that a word on the command line means: a label, else a `Name`. */
export function matchPlugins<Plugin extends PluginRequest>(plugins: readonly Plugin[], word: string): Plugin[] {
  const labelled = plugins.filter(({ label }) => label === word);
  return labelled.length > 0 ? labelled : plugins.filter(({ name }) => name === word);
}

export function selectPlugins<Plugin extends PluginRequest>(
  plugins: readonly Plugin[],
  words: readonly string[],
): Plugin[] {
  const selected = words.flatMap((word) => {
    const matched = matchPlugins(plugins, word);
    if (matched.length > 0) return matched;
    const hint =
      suggest(
        word,
        plugins.map(({ label }) => label),
      ) ?? "Add one with kombustion add.";
    throw failure("no-such-plugin", `The manifest has no plugin ${word}.`, { hint });
  });
  return [...new Set(selected)];
}

/** Several entries may have one `Name`, for versions side by side. */
export function requireUnique(sameName: readonly PluginRequest[]): PluginRequest {
  const [first, ...others] = sameName as [PluginRequest, ...PluginRequest[]];
  if (others.length === 0) return first;
  throw failure("ambiguous-plugin", `Several entries of the manifest are ${first.name}.`, {
    hint: `Give the label of one: ${sameName.map(({ label }) => label).join(", ")}.`,
  });
}
