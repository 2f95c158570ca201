import { failure } from "../../diagnostics/diagnostic.js";
import { nearMiss, suggest } from "../../diagnostics/suggest.js";
import type { Mapping, Value } from "../../documents/value.js";
import type { Frame } from "../frame.js";
import { findFact } from "./keys.js";

/** Where a host's facts come from: the system itself, or a program on it. */
export type FactSource = "system" | "facter" | "ohai";

/** A playbook's host. `gather` is absent for the lookups that decide how to connect to the host. */
export interface FactHost {
  gather?(source: FactSource, frame: Frame): Promise<Mapping>;
}

const SET_BY: Record<string, string> = {
  environment: "Pass --environment.",
  region: "Pass --region, or set Region in the manifest.",
  stack: "Pass --stack-name.",
};

const OF_SYSTEM = ["jet_os_type", "jet_os_flavor", "jet_arch"];
const QUALIFIER = /^(::)?(facts\.)?/;

function sourceOf(name: string): FactSource | undefined {
  const [root = ""] = name.replace(QUALIFIER, "").replace(/["']/g, "").split(".");
  if (root === "facter" || root === "ohai") return root;
  return OF_SYSTEM.includes(root) || root.startsWith("jet_os_release_") ? "system" : undefined;
}

/** The facts that lookups see. A host's own facts are gathered when one of them is first needed. */
export class Facts {
  constructor(
    private known: Mapping,
    private readonly host: FactHost | undefined,
  ) {}

  /** Undefined if there is no such fact. `variables` come first and `defaults` last. */
  async find(name: string, frame: Frame, variables?: Mapping, defaults?: Mapping): Promise<Value | undefined> {
    const source = this.#lacking(name);
    if (source !== undefined && this.host?.gather !== undefined && findFact(name, this.known, variables) === undefined)
      this.known = new Map([...(await this.host.gather(source, frame)), ...this.known]);
    return findFact(name, this.known, variables, defaults);
  }

  /** Whether the fact belongs to a host that cannot be asked for it yet. */
  isUnavailable(name: string): boolean {
    return this.host !== undefined && this.#lacking(name) !== undefined;
  }

  /** Whether `name` is written like a fact, and so is safe to show: it is not a piece of a password. */
  looksLikeFact(name: string): boolean {
    if (/^(::|(facts|trusted|server_facts)\.)[\w.]+$/.test(name) || sourceOf(name) !== undefined) return true;
    return nearMiss(name, this.#names()) !== undefined;
  }

  hintFor(name: string): string | undefined {
    const bare = name.replace(QUALIFIER, "");
    if (Object.hasOwn(SET_BY, bare)) return SET_BY[bare];
    if (this.#lacking(name) !== undefined) return "Only a playbook's host has it. The lookup command takes --facts.";
    const meant = nearMiss(bare, this.#names());
    return meant !== undefined && meant !== bare ? `Did you mean ${meant}?` : suggest(bare, this.known.keys());
  }

  #names(): string[] {
    return [...this.known.keys(), ...Object.keys(SET_BY), ...OF_SYSTEM];
  }

  #lacking(name: string): FactSource | undefined {
    const source = sourceOf(name);
    return source === undefined || this.known.has(source === "system" ? "jet_os_type" : source) ? undefined : source;
  }
}

export const factUnavailable = (name: string): Error =>
  failure("unknown-fact", `This lookup says how to reach a host, so it cannot depend on that host's fact ${name}.`, {
    hint: "Give the key a value in a level above those that use the fact, or write the value in the inventory.",
  });
