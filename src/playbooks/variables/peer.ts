import { failure, formatPlace, KombustionError } from "../../diagnostics/diagnostic.js";
import type { Mapping, Value } from "../../documents/value.js";
import type { LazyMap } from "../handlebars/lazy-map.js";
import type { Play, RoleUse, Task } from "../language/model.js";
import type { RunContext } from "../run/context.js";
import { withoutVariables } from "../run/fleet.js";
import type { HostState } from "../run/host-state.js";
import type { GatherFacts } from "./calls.js";
import { isFact } from "./definitions.js";
import { dataLayer, type Layer, NO_VARIABLES, type Variable } from "./layer.js";
import type { BuiltInVariables, ScopeServices, VariableScope } from "./scope.js";

type FactSource = Parameters<GatherFacts>[0];

/** The task that reads other hosts' variables. */
export interface Reader {
  readonly run: RunContext;
  readonly play: Play;
  readonly use: RoleUse | undefined;
  /** False while SSH variables are read, and while the task holds a connection: two hosts could wait for each other. */
  canGather(): boolean;
  /** A scope whose calls are made as `host`. `facts` is a layer that is filled as they are gathered. */
  scopeOf(
    host: HostState,
    play: Play,
    use: RoleUse | undefined,
    gather: GatherFacts,
    facts: Layer,
    services: Pick<ScopeServices, "builtIns" | "peer">,
  ): VariableScope;
}

/** The facts that `hostvars` has asked for. The host itself does not see them, or it would matter who was first. */
const gathered = new WeakMap<Play, Map<string, Promise<Mapping>>>();

/** A host as `hostvars` shows it: as it was before the current task. */
export class Peer {
  readonly scope: VariableScope;
  facts: Mapping;
  readonly #factLayer = new Map<string, Variable>();

  constructor(
    readonly name: string,
    private readonly reader: Reader,
    builtIns: BuiltInVariables,
  ) {
    const { run, play, use, scopeOf } = reader;
    const state = (run.host(name) as HostState).beforeTask();
    const isInPlay = run.fleet.isInPlay(name, play);
    this.facts = state.functionContext.facts;
    this.scope = scopeOf(
      state,
      isInPlay ? play : withoutVariables(play),
      // The role stays, without its variables, so that any limit on what it may read holds for other hosts too.
      isInPlay ? use : use && { ...use, vars: NO_VARIABLES, role: { ...use.role, defaults: NO_VARIABLES } },
      (source) => this.#gather(source),
      this.#factLayer,
      {
        builtIns,
        peer: { name, facts: () => this.facts, prepare: ([variable = "", key]) => this.#prepareVar(variable, key) },
      },
    );
  }

  /** Gathers the variable if it is a fact. Throws if the run's limits, or the place of its definition, hide it. */
  async prepareVariable(name: string): Promise<void> {
    const { run, play } = this.reader;
    const place = run.fleet.skippedAssignment(this.name, name, play);
    if (place !== undefined) {
      const message = `${this.name} is outside the limits, so the task at ${formatPlace(place)} has not set its ${name}.`;
      throw failure("undefined-variable", message, {
        hint: `Include ${this.name} in the run, or define ${name} in the inventory and not in a task.`,
      });
    }
    if (isFact(name) && !this.scope.has(name)) await this.prepareFact(name);
    const hidden = this.scope.has(name) ? undefined : run.fleet.definitionInPlays(this.name, name);
    if (hidden === undefined) return;
    const message = `${this.name} has ${name} only inside a play or a role (${hidden.origin()}), so hostvars cannot read it here.`;
    throw failure("undefined-variable", message, {
      hint: `Define ${name} in the inventory, under group_vars or host_vars, where every play can read it.`,
    });
  }

  /** With no `name`, gathers the facts that need no other program. */
  async prepareFact(name = "jet_os_type"): Promise<void> {
    const source = name === "facter" || name === "ohai" ? name : "system";
    if (this.facts.has(name) || (source === "system" && this.facts.has("jet_os_type"))) return;
    const found = await this.#gather(source);
    this.facts = new Map([...found, ...this.facts]);
    for (const [key, variable] of dataLayer(found, "facts"))
      if (isFact(key) && !this.scope.has(key)) this.#factLayer.set(key, variable);
  }

  /** The variable's value. An error in making it names the host. */
  async read(name: string, readers: readonly string[]): Promise<Value | LazyMap> {
    try {
      return await this.scope.read(name, readers);
    } catch (error) {
      if (!(error instanceof KombustionError)) throw error;
      throw new KombustionError(
        error.diagnostics.map((found) =>
          found.code === "variable-cycle"
            ? found
            : { ...found, message: `${name} of the host ${this.name}: ${found.message}` },
        ),
      );
    }
  }

  #prepareVar(name: string, key: string | undefined): Promise<void> {
    return name === "facts" && !this.scope.isDefinedByUser(name) ? this.prepareFact(key) : this.prepareVariable(name);
  }

  async #gather(source: FactSource): Promise<Mapping> {
    const { play, canGather } = this.reader;
    if (!canGather()) {
      const message = `The facts of ${this.name} cannot be gathered for a jet_ssh_ variable, or while a module runs.`;
      throw failure("unknown-fact", message, {
        hint: `Run !facts on ${this.name} in an earlier play, or write the value in the inventory.`,
      });
    }
    const known = gathered.get(play) ?? new Map<string, Promise<Mapping>>();
    gathered.set(play, known);
    const key = `${source} ${this.name}`;
    if (!known.has(key))
      known.set(
        key,
        this.#ask(source).catch((error) => this.#explain(error)),
      );
    return known.get(key) as Promise<Mapping>;
  }

  async #ask(source: FactSource): Promise<Mapping> {
    const { run, play } = this.reader;
    const { gatherFacts } = await import("../tasks/lookup-facts.js");
    const target = await run.targetOf(run.host(this.name) as HostState, run.fleet.playToReach(this.name, play));
    const sessionOptions = { directory: run.directory, timeoutSeconds: run.settings.timeoutSeconds };
    const task = { tag: "facts", place: {} } as Task;
    return gatherFacts(source, task, (work) => run.connections.use(target, sessionOptions, work));
  }

  /** The error gets a code of its own, or the host that reads would count as unreachable. */
  #explain(error: unknown): never {
    if (!(error instanceof KombustionError) || this.reader.run.signal.aborted) throw error;
    const cause = error.diagnostics.map(({ message }) => message).join("\n");
    throw failure("unknown-fact", `The facts of ${this.name} could not be gathered. ${cause}`, {
      hint: "To do without that host's facts, write the value in the inventory.",
    });
  }
}
