import type { Mapping, Value } from "../../documents/value.js";
import type { FunctionContext } from "../../functions/context.js";
import { PUPPET_FACTS } from "../../functions/lookup/fact-names.js";
import type { Inventory } from "../inventory/inventory.js";
import { ADDRESS_NAMES } from "../inventory/ssh-variables.js";
import type { Play, RoleUse } from "../language/model.js";
import { dataLayer, type Layer, NO_VARIABLES, type Variable } from "../variables/layer.js";
import { RoleVariables } from "../variables/role-variables.js";
import type { Counts } from "./events.js";

/** Counts the plays and tasks that a run has started. */
export interface Progress {
  readonly started: number;
}

/** What a run remembers of one host. */
export class HostState {
  readonly counts: Counts = {};
  /** The subscriptions that this play's tasks have notified. */
  readonly notified = new Set<string>();
  hasFailed = false;
  /** How often a task has set a variable that says where the host is. */
  addressChanges = 0;
  #functionContext: FunctionContext;
  readonly #groups: readonly Layer[];
  readonly #own: Map<string, Variable>;
  #ofRoles = new RoleVariables();
  #facts: Layer = NO_VARIABLES;
  #beforeTask: { readonly started: number; readonly state: HostState } | undefined;

  constructor(
    readonly name: string,
    private readonly inventory: Inventory,
    common: FunctionContext,
    private readonly extra: readonly Layer[],
    private readonly progress: Progress = { started: 0 },
  ) {
    this.#groups = inventory.groupLayers(name);
    this.#own = new Map(inventory.hosts.get(name)?.variables);
    const facts = new Map<string, Value>([...common.facts, ["host", name], ["groups", [...inventory.groupsOf(name)]]]);
    this.#functionContext = { ...common, facts };
  }

  /**
   * The context of the host's function calls. It is replaced and never changed, because it is the key of a lookup
   * cache.
   */
  get functionContext(): FunctionContext {
    return this.#functionContext;
  }

  /** The host's variables in Jet's order of precedence, lowest first. `item` has the variables of one task. */
  layers(play: Play, use?: RoleUse, item: Layer = NO_VARIABLES): Layer[] {
    const layers = [
      play.defaults,
      use?.role.defaults ?? NO_VARIABLES,
      ...this.#groups,
      this.#own,
      this.#facts,
      item,
      ...play.vars,
      use?.vars ?? NO_VARIABLES,
      ...this.extra,
    ];
    return this.#ofRoles.addTo(layers, this.#own, use?.role.plugin);
  }

  /** Whether the variable is among the host's own, and not only inherited. */
  hasOwn(name: string): boolean {
    return this.#own.has(name);
  }

  /** The host as it was when the current task started. Other hosts read this, so it does not matter which is faster. */
  beforeTask(): HostState {
    const { started } = this.progress;
    if (this.#beforeTask?.started !== started) {
      const state = new HostState(this.name, this.inventory, this.#functionContext, this.extra, this.progress);
      for (const [name, variable] of this.#own) state.#own.set(name, variable);
      state.#ofRoles = this.#ofRoles.copy();
      state.#facts = this.#facts;
      state.#functionContext = this.#functionContext;
      this.#beforeTask = { started, state };
    }
    return this.#beforeTask.state;
  }

  assign(given: Layer): void {
    this.beforeTask();
    const variables = this.#ofRoles.take(given);
    if (ADDRESS_NAMES.some((name) => variables.has(name))) this.addressChanges++;
    for (const [name, variable] of variables) this.#own.set(name, variable);
  }

  addFacts(facts: Mapping): void {
    this.beforeTask();
    const variables = [...dataLayer(facts, "facts")].filter(([name]) => !PUPPET_FACTS.includes(name));
    this.#facts = new Map([...this.#facts, ...variables]);
    this.#functionContext = { ...this.#functionContext, facts: new Map([...this.#functionContext.facts, ...facts]) };
  }
}
