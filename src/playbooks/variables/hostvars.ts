import { failure } from "../../diagnostics/diagnostic.js";
import { suggest } from "../../diagnostics/suggest.js";
import type { Mapping, Value } from "../../documents/value.js";
import { replaceDeferreds } from "../../functions/deferred/walk.js";
import { LazyMap } from "../handlebars/lazy-map.js";
import { ALL } from "../inventory/inventory.js";
import { groupsOf, isBuiltInName } from "./built-in-names.js";
import { Peer, type Reader } from "./peer.js";
import { KnownAtApply, refused, UNKNOWN } from "./pending.js";
import type { BuiltInVariables } from "./scope.js";

/** The hosts that one task has read. Each is worked out once. */
export class Peers {
  readonly #known = new Map<string, Peer>();

  constructor(readonly reader: Reader) {}

  get(name: string): Peer {
    if (!this.#known.has(name)) this.#known.set(name, new Peer(name, this.reader, this.builtInsOf(name)));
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

/** The value of `hostvars`. */
class Hostvars extends LazyMap {
  override readonly allowsDefault = false;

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
    const forms =
      "A name with dots is written hostvars.[web1.example.com], and one in a variable (lookup @root.hostvars name).";
    const hint = `${suggest(name, this.names()) ?? ""} ${forms}`;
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
