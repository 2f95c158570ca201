import { isIP } from "node:net";
import { nearMiss, suggest } from "../../diagnostics/suggest.js";
import { type Mapping, mapping, Numeral, type Value } from "../../documents/value.js";
import { type FactSource, isPuppetName, LEGACY_NAMES, SYSTEM_VARIABLES, sourceOf } from "./fact-names.js";
import type { DataOwner, LookupHost, NamedValue, VariableView } from "./host.js";
import { digInto, splitKey } from "./keys.js";

const SET_BY: Record<string, string> = {
  environment: "Pass --environment, with a name that kombustion.yaml declares under Environments.",
  region: "Pass --region, or set Region in the manifest.",
  stack: "Pass --stack-name.",
};

/** What the run itself says of a host. No variable replaces these, so no saved output can make it another host. */
const OF_RUN = ["host", "groups", "environment", "trusted"];

const QUALIFIER = /^(::)?(facts\.)?/;

const rootOf = (name: string): string => name.replace(QUALIFIER, "").replace(/["']/g, "").replace(/\..*/s, "");

export interface NameOptions {
  /** These come before all other names, and `defaults` after them. */
  readonly override?: Mapping | undefined;
  readonly defaults?: Mapping | undefined;
  /** Leaves out the host's variables. */
  readonly isFactsOnly?: boolean;
  /** Whose `hiera.yaml` or data has the name. By default, the project's. */
  readonly owner?: DataOwner;
  /** Whether the name is in `hiera.yaml`. */
  readonly isInLevel?: boolean;
}

function viewFor(root: string, isTopScope: boolean, { owner = "project", isInLevel }: NameOptions): VariableView {
  if (owner === "shared role") return "task";
  return owner === "project" && (isInLevel || isTopScope) && isPuppetName(root) ? "play" : "user";
}

/** The facts and the host's variables, as `%{…}` names them. A host's facts are gathered when one is first needed. */
export class Facts {
  #known: Mapping;
  readonly #gathered = new Set<FactSource>();

  constructor(
    given: Mapping,
    private readonly host: LookupHost | undefined,
  ) {
    this.#known = host === undefined ? given : new Map([...given, ["trusted", trustedFacts(host.name)]]);
  }

  /** Undefined if nothing has the name. A bare name is a variable first, and one after `facts.` a fact first. */
  async find(name: string, options: NameOptions = {}): Promise<NamedValue | undefined> {
    const [written, ...parts] = splitKey(name);
    const first = written.replace(/^::/, "");
    const given = (values: Mapping | undefined): NamedValue | undefined =>
      values?.has(first) ? { value: values.get(first) as Value, isUntrusted: false } : undefined;
    let found = given(options.override);
    if (found === undefined) {
      const isQualified = first === "facts" && !this.#known.has(first);
      if (isQualified && parts.length === 0) return { value: this.#known, isUntrusted: this.host !== undefined };
      const root = isQualified ? String(parts.shift()) : first;
      const isCertname = this.host !== undefined && root === "clientcert";
      const isFactOnly = options.isFactsOnly || isCertname || (isQualified && isPuppetName(root));
      const fact = async () => (isCertname ? undefined : this.#fact(root, name));
      const variable = async () =>
        isFactOnly ? undefined : this.host?.variable(root, viewFor(root, written !== first, options));
      const isFactFirst = isQualified || OF_RUN.includes(root);
      found = isFactFirst ? ((await fact()) ?? (await variable())) : ((await variable()) ?? (await fact()));
      const legacy = this.host && LEGACY_NAMES.get(root);
      if (!isQualified && !isCertname) found ??= given(options.defaults);
      if (legacy !== undefined) found ??= await this.find(legacy, { isFactsOnly: true });
    }
    const value = digInto(found?.value, parts, name);
    if (found === undefined || value === undefined) return undefined;
    return { ...found, value: this.host === undefined ? value : asSpelled(value) };
  }

  /** Whether the value is what the host says that it is called. */
  isReportedName(name: string, value: Value): boolean {
    if (/(fqdn|hostname|nodename)['"]?$/.test(name)) return true;
    return /^\w+$/.test(name) && ["jet_fqdn", "jet_hostname"].some((fact) => this.#known.get(fact) === value);
  }

  /** Whether `name` is written like a fact, and so is safe to show: it is not a piece of a password. */
  looksLikeFact(name: string): boolean {
    if (/^(::|(facts|trusted|server_facts)\.)[\w.]+$/.test(name) || sourceOf(rootOf(name)) !== undefined) return true;
    return nearMiss(name, this.#names()) !== undefined;
  }

  hintFor(name: string): string | undefined {
    const bare = name.replace(QUALIFIER, "");
    const root = rootOf(name);
    if (this.host === undefined && Object.hasOwn(SET_BY, bare)) return SET_BY[bare];
    if (this.host === undefined && !this.#known.has(root) && (root === "trusted" || sourceOf(root) !== undefined))
      return "Only a playbook's host has it. The lookup command takes --host and --facts.";
    if (bare === "environment") return SET_BY.environment;
    if (root === "trusted" && this.host !== undefined)
      return "There is no certificate, so trusted has only certname, hostname and domain. Use a variable of the inventory, such as %{role}.";
    const meant = nearMiss(bare, this.#names());
    if (meant !== undefined && meant !== bare) return `Did you mean ${meant}?`;
    if (this.host === undefined) return suggest(bare, this.#known.keys());
    return this.#known.has(root)
      ? undefined
      : `Give the host the variable ${root}, which may be empty. One that a shared role sets counts only in its own data.`;
  }

  async #fact(root: string, wanted: string): Promise<NamedValue | undefined> {
    const source = sourceOf(root);
    if (source !== undefined && this.host !== undefined && !this.#known.has(root) && !this.#isGathered(source)) {
      const gathered = await this.host.gather(source, wanted);
      this.#known = new Map([...gathered, ...this.#known]);
      this.#gathered.add(source);
    }
    const value = this.#known.get(root);
    return value === undefined ? undefined : { value, isUntrusted: this.host !== undefined && !OF_RUN.includes(root) };
  }

  #isGathered(source: FactSource): boolean {
    return this.#gathered.has(source) || (source === "system" && this.#known.has("jet_os_type"));
  }

  #names(): string[] {
    return [...this.#known.keys(), ...Object.keys(SET_BY), ...SYSTEM_VARIABLES];
  }
}

/** Puppet takes these from a certificate. Here they come from the inventory, which no host can change either. */
function trustedFacts(certname: string): Mapping {
  const [hostname, ...domain] = isIP(certname) ? [certname] : certname.split(".");
  return mapping({ certname, hostname, domain: domain.join(".") });
}

/** A variable such as the version `1.10` prints as it was written, as it does in a template. */
const asSpelled = (value: Value): Value =>
  value instanceof Numeral
    ? value.text
    : Array.isArray(value) && value.some((item) => item instanceof Numeral)
      ? value.map(asSpelled)
      : value;
