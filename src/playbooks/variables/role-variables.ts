import { failure } from "../../diagnostics/diagnostic.js";
import type { LoadedPlugin } from "../../host/plugins.js";
import type { Layer, Variable } from "./layer.js";

// These names have a meaning of their own, which a project relies on without defining them.
const RESERVED =
  /^(jet_|ENV_)|::|^(facts|groups|hostvars|inventory_hostname|group_names|item|delegate_host|facter|ohai)$/;

/** Marks variables as the work of a plugin's role. Without a plugin they are the project's, and stay as they are. */
export function authoredBy(plugin: LoadedPlugin | undefined, variables: Layer): Layer {
  if (plugin === undefined) return variables;
  return new Map(Array.from(variables, ([name, variable]) => [name, { ...variable, author: plugin }]));
}

export function refuseSshName(name: string): void {
  if (!name.startsWith("jet_ssh_")) return;
  throw failure("bad-variables", `A shared role cannot set ${name}, which says how to reach a host.`, {
    hint: "Set it in the inventory, or in a task of the playbook.",
  });
}

/** The variables of `layer` that none of `others` has. */
export const unlessDefined = (layer: Layer, others: readonly Layer[]): Layer =>
  new Map([...layer].filter(([name]) => !RESERVED.test(name) && !others.some((other) => other.has(name))));

/**
 * What shared roles have set on one host. A plugin's own roles see it as any `!set`. Every other task sees only the
 * names that nothing else defines, and only as data, so that a role cannot steer the project's tasks and calls.
 */
export class RoleVariables {
  readonly #byPlugin = new Map<LoadedPlugin, Map<string, Variable>>();
  readonly #asData = new Map<string, Variable>();

  copy(): RoleVariables {
    const copy = new RoleVariables();
    for (const [plugin, own] of this.#byPlugin) copy.#byPlugin.set(plugin, new Map(own));
    for (const [name, variable] of this.#asData) copy.#asData.set(name, variable);
    return copy;
  }

  /** Keeps the variables that a shared role set, and returns the others. */
  take(variables: Layer): Layer {
    const others = new Map<string, Variable>();
    for (const [name, variable] of variables) {
      const { author } = variable;
      if (author === undefined) {
        others.set(name, variable);
        for (const own of this.#byPlugin.values()) own.delete(name);
        continue;
      }
      refuseSshName(name);
      this.#byPlugin.set(author, (this.#byPlugin.get(author) ?? new Map()).set(name, variable));
      this.#asData.set(name, { ...variable, isAuthored: false });
    }
    return others;
  }

  /** Adds them to the layers of a task of `plugin`, or of the project. `ofHost` is the layer that `!set` writes. */
  addTo(layers: Layer[], ofHost: Layer, plugin: LoadedPlugin | undefined): Layer[] {
    if (this.#asData.size === 0) return layers;
    const own = plugin && this.#byPlugin.get(plugin);
    const all = own === undefined ? layers : layers.map((one) => (one === ofHost ? new Map([...one, ...own]) : one));
    return [unlessDefined(this.#asData, all), ...all];
  }
}
