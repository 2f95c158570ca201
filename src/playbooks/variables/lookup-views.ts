import { isPuppetName } from "../../functions/lookup/fact-names.js";
import type { VariableView } from "../../functions/lookup/host.js";
import type { Inventory } from "../inventory/inventory.js";
import type { Play } from "../language/model.js";
import { type Layer, NO_VARIABLES, type Variable } from "./layer.js";
import { type ScopeServices, type ScopeViews, VariableScope } from "./scope.js";

/** A host's variables before any role or task has added to them, lowest first. */
export const layersOfPlay = (host: string, inventory: Inventory, play: Play, extra: readonly Layer[]): Layer[] => [
  play.defaults,
  ...inventory.groupLayers(host),
  inventory.hosts.get(host)?.variables ?? NO_VARIABLES,
  ...play.vars,
  ...extra,
];

export interface ViewSource {
  /** The layers that no role or task can change. */
  ofPlay(): Layer[];
  /** They have the user's authority, and show other hosts without what shared roles have set there. */
  viewServices(): ScopeServices;
}

/**
 * The scopes that fill in the project's `hiera.yaml` and data. They have nothing that a shared role wrote, so not even a
 * variable of the user's can pass that on with `!Var`.
 */
export class LookupViews implements ScopeViews {
  readonly #made = new Map<VariableView, VariableScope>();

  constructor(
    private readonly layers: readonly Layer[],
    private readonly source: ViewSource,
  ) {}

  withLayer(layer: Layer): LookupViews {
    return layer.size === 0 ? this : new LookupViews([...this.layers, layer], this.source);
  }

  get(view: VariableView): VariableScope {
    if (!this.#made.has(view)) {
      const isOfPlay = (name: string): boolean => view === "play" && isPuppetName(name);
      const layers = [
        ...this.layers.map((layer) => keeping(layer, (name, { author }) => author === undefined && !isOfPlay(name))),
        ...(view === "play" ? this.source.ofPlay().map((layer) => keeping(layer, isOfPlay)) : []),
      ];
      this.#made.set(view, new VariableScope(layers, { ...this.source.viewServices(), views: this }));
    }
    return this.#made.get(view) as VariableScope;
  }
}

function keeping(layer: Layer, test: (name: string, variable: Variable) => boolean): Layer {
  const kept = [...layer].filter(([name, variable]) => test(name, variable));
  // The layer of another host's facts is filled later, so it must not be copied.
  return kept.length === layer.size ? layer : new Map(kept);
}
