import { type Diagnostic, failure } from "../../diagnostics/diagnostic.js";
import { revealed } from "../../documents/secrets.js";
import { type Deferred, isContainer, Sensitive, type Value } from "../../documents/value.js";
import { valueStats } from "../../documents/value-stats.js";
import { roleCaller } from "../../functions/frame.js";
import type { Machine } from "../../functions/machine.js";
import type { LoadedPlugin } from "../../host/plugins.js";
import type { Play, RoleUse } from "../language/model.js";
import type { RunContext } from "../run/context.js";
import type { HostState } from "../run/host-state.js";
import type { Calls, GatherFacts } from "../variables/calls.js";
import { Peers } from "../variables/hostvars.js";
import type { Layer } from "../variables/layer.js";
import { layersOfPlay } from "../variables/lookup-views.js";
import { KnownAtApply } from "../variables/pending.js";
import { taskScope } from "../variables/role-scope.js";
import type { ScopeServices, VariableScope } from "../variables/scope.js";
import { lookupSite } from "./lookup-site.js";

/** What the scope of a host that is read through `hostvars` has from the task that reads it. */
interface PeerServices {
  readonly services: Partial<ScopeServices>;
  viewPeers(): Peers;
}

/** Makes the scopes of one task on one host, and keeps the run's mask up to date with the secrets that they give out. */
export class TaskScopes {
  readonly #calls = new Map<LoadedPlugin | undefined, Promise<Calls>>();

  constructor(
    private readonly run: RunContext,
    private readonly host: HostState,
    private readonly play: Play,
    private readonly use: RoleUse | undefined,
    readonly onDiagnostic: (diagnostic: Diagnostic) => void,
    /** Undefined while the host's SSH variables are read, since there is no connection yet. */
    private readonly gatherFacts?: GatherFacts,
    private readonly holdsConnection = (): boolean => false,
  ) {}

  readonly calls = (): Promise<Calls> => this.#callsOf(this.use?.role.plugin);

  /** Calls with the plugin's grants, or with the user's authority. */
  #callsOf(plugin: LoadedPlugin | undefined): Promise<Calls> {
    const calls =
      this.#calls.get(plugin) ??
      import("../variables/calls.js").then((loaded) => {
        const { host, play, use } = this;
        // A shared role's data can look up other keys, so the calls that have the user's authority must not see it.
        const site = lookupSite(host.name, this.run.inventory, play, use?.role.plugin === plugin ? use : undefined);
        return new loaded.Calls(host.functionContext, this.onDiagnostic, site, this.gatherFacts, roleCaller(plugin));
      });
    this.#calls.set(plugin, calls);
    return calls;
  }

  /** With no `machine`, a Deferred is an error. That is for the values which decide how a host is reached. */
  scope(item?: Layer, machine?: () => Promise<Machine>, ofPeer?: PeerServices): VariableScope {
    const { run, host, play, use } = this;
    const services = (plugin: LoadedPlugin | undefined): ScopeServices => ({
      facts: host.functionContext.facts,
      calls: () => this.#callsOf(plugin),
      resolve: (deferred) => this.#resolve(deferred, machine),
      onReveal: (secret) => this.#remember(secret.unwrap(), true),
      ...(ofPeer?.services ?? { builtIns: this.#peers(plugin).builtInsOf(host.name) }),
    });
    return taskScope({
      use,
      item,
      layers: (...given) => host.layers(play, ...given),
      ofPlay: () => layersOfPlay(host.name, run.inventory, play, run.extraVariables),
      services,
      viewServices: () => ({
        ...services(undefined),
        builtIns: (ofPeer?.viewPeers() ?? this.#peers(undefined, true)).builtInsOf(host.name),
      }),
    });
  }

  /**
   * Other hosts as a shared role may read them or, with no plugin, as the project's own variables may. With `isView`, they
   * lack what shared roles have set there.
   */
  #peers(plugin: LoadedPlugin | undefined, isView = false): Peers {
    const { run, play, onDiagnostic } = this;
    const viewPeers = (): Peers => (isView ? peers : this.#peers(undefined, true));
    const peers: Peers = new Peers({
      run,
      play,
      use: plugin === this.use?.role.plugin ? this.use : undefined,
      canGather: () => this.gatherFacts !== undefined && !this.holdsConnection(),
      scopeOf: (host, itsPlay, itsUse, gather, facts, services) => {
        const scopes = new TaskScopes(run, host, itsPlay, itsUse, onDiagnostic, gather);
        const scope = scopes.scope(facts, undefined, { services, viewPeers });
        return isView ? scope.view("user") : scope;
      },
    });
    return peers;
  }

  /** `value` with its secrets unwrapped. Those secrets are masked in all later output. */
  reveal(value: Value): Value {
    this.#remember(value, false);
    return revealed(value);
  }

  #remember(value: Value, isSecret: boolean): void {
    if (value instanceof Sensitive) this.#remember(value.unwrap(), true);
    else if (isContainer(value) && (isSecret || valueStats(value).sensitive))
      for (const item of value.values()) this.#remember(item, isSecret);
    else if (isSecret && typeof value !== "boolean") this.run.secrets.add(value);
  }

  async #resolve(deferred: Deferred<Value>, machine: (() => Promise<Machine>) | undefined): Promise<Value> {
    if (machine === undefined) {
      throw failure(
        "unresolved-deferred",
        "A Deferred is answered on the host, so it cannot say how to reach that host.",
        {
          hint: "Give the value itself, or look it up. For a passphrase, set JET_SSH_PRIVATE_KEY_PASSPHRASE.",
        },
      );
    }
    if (this.run.settings.isPlanning) throw new KnownAtApply(`it uses a deferred call of ${deferred.name}`);
    return (await this.calls()).resolve(deferred, await machine());
  }
}
