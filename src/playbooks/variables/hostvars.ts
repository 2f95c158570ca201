import { failure, formatPlace, KombustionError } from "../../diagnostics/diagnostic.js";
import { suggest } from "../../diagnostics/suggest.js";
import type { Mapping, Value } from "../../documents/value.js";
import { replaceDeferreds } from "../../functions/deferred/walk.js";
import { LazyMap } from "../handlebars/lazy-map.js";
import { ALL } from "../inventory/inventory.js";
import type { Play, RoleUse, Task } from "../language/model.js";
import type { RunContext } from "../run/context.js";
import { withoutVariables } from "../run/fleet.js";
import type { HostState } from "../run/host-state.js";
import { groupsOf, isBuiltInName } from "./built-in-names.js";
import type { GatherFacts } from "./calls.js";
import { isFact } from "./definitions.js";
import { dataLayer, type Layer, NO_VARIABLES, type Variable } from "./layer.js";
import { KnownAtApply, refused, UNKNOWN } from "./pending.js";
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

/** The hosts that one task has read. Each is worked out once. */
export class Peers {
  readonly #known = new Map<string, Peer>();

  constructor(readonly reader: Reader) {}

  get(name: string): Peer {
    if (!this.#known.has(name)) this.#known.set(name, new Peer(name, this));
    return this.#known.get(name) as Peer;
  }

  builtInsOf(host: string): BuiltInVariables {
    const { inventory, fleet } = this.reader.run;
    return {
      has: isBuiltInName,
      isOptional: (name) => name === "groups" && fleet.definesGroups,
      get: (name, readers) => {
        if (name === "hostvars") return new Hostvars(this, readers);
        if (name === "groups") return groupsOf(inventory);
        if (name === "inventory_hostname") return host;
        return inventory
          .groupsOf(host)
          .filter((group) => group !== ALL)
          .sort();
      },
    };
  }
}

/** The facts that `hostvars` has asked for. The host itself does not see them, or it would matter who was first. */
const gathered = new WeakMap<Play, Map<string, Promise<Mapping>>>();

/** A host as `hostvars` shows it: as it was before the current task. */
class Peer {
  readonly scope: VariableScope;
  facts: Mapping;
  readonly #factLayer = new Map<string, Variable>();

  constructor(
    readonly name: string,
    private readonly peers: Peers,
  ) {
    const { run, play, use, scopeOf } = peers.reader;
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
        builtIns: peers.builtInsOf(name),
        peer: { name, facts: () => this.facts, prepare: ([variable = "", key]) => this.#prepareVar(variable, key) },
      },
    );
  }

  /** Gathers the variable if it is a fact. Throws if its value would differ without the run's limits. */
  async prepareVariable(name: string): Promise<void> {
    const { run, play } = this.peers.reader;
    const place = run.fleet.skippedAssignment(this.name, name, play);
    if (place !== undefined) {
      const message = `${this.name} is outside the limits, so the task at ${formatPlace(place)} has not set its ${name}.`;
      throw failure("undefined-variable", message, {
        hint: `Include ${this.name} in the run, or define ${name} in the inventory and not in a task.`,
      });
    }
    if (isFact(name) && !this.scope.has(name)) await this.prepareFact(name);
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
    const { play, canGather } = this.peers.reader;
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
    const { run, play } = this.peers.reader;
    const { gatherFacts } = await import("../tasks/lookup-facts.js");
    const target = await run.targetOf(run.host(this.name) as HostState, run.fleet.playToReach(this.name, play));
    const sessionOptions = { directory: run.directory, timeoutSeconds: run.settings.timeoutSeconds };
    const task = { tag: "facts", place: {} } as Task;
    return gatherFacts(source, task, (work) => run.connections.use(target, sessionOptions, work));
  }

  /** The error gets a code of its own, or the host that reads would count as unreachable. */
  #explain(error: unknown): never {
    if (!(error instanceof KombustionError) || this.peers.reader.run.signal.aborted) throw error;
    const cause = error.diagnostics.map(({ message }) => message).join("\n");
    throw failure("unknown-fact", `The facts of ${this.name} could not be gathered. ${cause}`, {
      hint: "To do without that host's facts, write the value in the inventory.",
    });
  }
}

/** The value of `hostvars`. */
class Hostvars extends LazyMap {
  constructor(
    private readonly peers: Peers,
    private readonly readers: readonly string[],
  ) {
    super();
  }

  async prepare(): Promise<void> {}

  has(name: string): boolean {
    return this.peers.reader.run.inventory.hosts.has(name);
  }

  names(): string[] {
    return groupsOf(this.peers.reader.run.inventory).get(ALL) as string[];
  }

  async get(name: string): Promise<LazyMap> {
    return new HostVariables(this.peers.get(name), this.readers);
  }

  describeMissing(name: string): { message: string; hint: string } {
    const hint = `${suggest(name, this.names()) ?? ""} A name with dots is written hostvars.[web1.example.com].`;
    return { message: `The inventory has no host called ${name}.`, hint: hint.trim() };
  }

  /** It would make every call of every host, and gather the facts of all. */
  override refusalOfWhole(): Error {
    return failure("helper-argument", "hostvars cannot be used as one value.", {
      hint: "Name a host and a variable, as in hostvars.web1.port, or loop over groups.all in a template.",
    });
  }

  /** What is known of every host so far. */
  override async shown(): Promise<Mapping> {
    const hosts: Mapping = new Map();
    for (const host of this.names()) {
      const peer = this.peers.get(host);
      const variables: Mapping = new Map();
      for (const name of [...peer.scope.names()].sort()) {
        const value = await peer.read(name, []).catch((error) => {
          if (error instanceof KnownAtApply) return UNKNOWN;
          throw error;
        });
        variables.set(name, value as Value);
      }
      hosts.set(host, variables);
    }
    return hosts;
  }
}

/** The value of `hostvars.NAME`. */
class HostVariables extends LazyMap {
  constructor(
    private readonly peer: Peer,
    private readonly readers: readonly string[],
  ) {
    super();
  }

  async prepare(name?: string): Promise<void> {
    if (name === undefined) await this.peer.prepareFact();
    else await this.peer.prepareVariable(name);
  }

  has(name: string): boolean {
    return this.peer.scope.has(name) && !this.peer.scope.isOptional(name);
  }

  names(): string[] {
    return [...new Set([...this.peer.scope.names(), "inventory_hostname", "group_names"])];
  }

  async get(name: string): Promise<Value | LazyMap> {
    const { peer } = this;
    if (name === "facts" && !peer.scope.isDefinedByUser(name)) return new HostFacts(peer);
    await peer.prepareVariable(name);
    const value = await peer.read(name, this.readers);
    if (value instanceof LazyMap) return value;
    const refusal = (): Error =>
      failure(
        "unresolved-deferred",
        `${name} of the host ${peer.name} has a Deferred, which only that host can answer.`,
        {
          hint: `In an earlier task on ${peer.name}, keep the answer with !set, as in answer: "{{ ${name} }}". Then read that.`,
        },
      );
    return replaceDeferreds(value, () => refused(refusal));
  }

  describeMissing(name: string): { message: string; hint: string } {
    const otherwise = "What a task saves or sets is there once that host has run the task.";
    return {
      message: `The host ${this.peer.name} has no variable called ${name}.`,
      hint: `${suggest(name, this.names()) ?? ""} ${otherwise}`.trim(),
    };
  }
}

/** The value of `hostvars.NAME.facts`. */
class HostFacts extends LazyMap {
  constructor(private readonly peer: Peer) {
    super();
  }

  prepare(name?: string): Promise<void> {
    return this.peer.prepareFact(name);
  }

  has(name: string): boolean {
    return this.peer.facts.has(name);
  }

  names(): Iterable<string> {
    return this.peer.facts.keys();
  }

  async get(name: string): Promise<Value | undefined> {
    return this.peer.facts.get(name);
  }

  describeMissing(name: string): { message: string; hint: string } {
    return {
      message: `The host ${this.peer.name} has no fact called ${name}.`,
      hint: suggest(name, this.names()) ?? "",
    };
  }
}
