import { failure, type Place } from "../../diagnostics/diagnostic.js";
import { rewriteEntries } from "../../documents/rewrite.js";
import { revealed } from "../../documents/secrets.js";
import { placeOf } from "../../documents/spans.js";
import {
  type Container,
  child,
  type Deferred,
  isContainer,
  type Key,
  type Mapping,
  Sensitive,
  type Value,
} from "../../documents/value.js";
import { valueStats } from "../../documents/value-stats.js";
import { replaceDeferreds } from "../../functions/deferred/walk.js";
import type { VariableView } from "../../functions/lookup/host.js";
import {
  holds,
  joined,
  type OutputGuard,
  type RenderedFragment,
  render,
  type Template,
  type TemplateScope,
  type TextProvenance,
} from "../handlebars/index.js";
import { LazyMap } from "../handlebars/lazy-map.js";
import { isTruthy } from "../handlebars/truth.js";
import { isExpression, pathsRead } from "../language/expressions.js";
import { conditionAt, templateAt, templatedEntries } from "../language/texts.js";
import { blended } from "./blend.js";
import type { Calls } from "./calls.js";
import { isSecretName, type Layer, type Variable } from "./layer.js";
import { awaiting, Unresolved } from "./pending.js";

/** The variables that describe the inventory. Any variable of the user's beats them. */
export interface BuiltInVariables {
  has(name: string): boolean;
  /** `readers` is the chain of variables that read it. */
  get(name: string, readers: readonly string[]): Value | LazyMap;
  isOptional(name: string): boolean;
}

/** The parts of a scope that may fill in the project's `hiera.yaml` and data. */
export interface ScopeViews {
  get(view: VariableView): VariableScope;
  withLayer(layer: Layer): ScopeViews;
}

/** What a scope needs from the task that reads its variables. */
export interface ScopeServices {
  /** The value of the name `facts`, unless a variable has that name. */
  readonly facts: Mapping;
  readonly builtIns?: BuiltInVariables;
  /** Set for the scope of a host that is read through `hostvars`. `prepare` is awaited before `!Var` reads a path. */
  readonly peer?: { readonly name: string; facts(): Mapping; prepare(path: readonly string[]): Promise<void> };
  calls(): Promise<Calls>;
  /** Absent only for a scope that makes no calls. */
  readonly views?: ScopeViews | undefined;
  /** Resolves a Deferred to a Sensitive value. */
  resolve(deferred: Deferred<Value>): Promise<Value>;
  onReveal(secret: Sensitive<Value>): void;
  /** In a shared role, the value of a definition that another author wrote. Undefined for the scope's own. */
  evaluateElsewhere?(name: string, variable: Variable, readers: readonly string[]): Promise<Value> | undefined;
}

/** The variables that one task sees. Each is worked out when it is first read. */
export class VariableScope implements TemplateScope {
  readonly #blended = new Map<string, Value>();
  readonly #resolved = new Map<Deferred<Value>, Value>();

  /** `layers` go from lowest to highest. */
  constructor(
    private readonly layers: readonly Layer[],
    private readonly services: ScopeServices,
  ) {}

  withLayer(layer: Layer): VariableScope {
    const views = this.services.views?.withLayer(layer);
    return new VariableScope([...this.layers, layer], { ...this.services, views });
  }

  view(view: VariableView): VariableScope {
    return view === "task" ? this : (this.services.views as ScopeViews).get(view);
  }

  has(name: string): boolean {
    return name === "facts" || this.isDefinedByUser(name) || this.services.builtIns?.has(name) === true;
  }

  isDefinedByUser(name: string): boolean {
    return this.layers.some((layer) => layer.has(name));
  }

  isOptional(name: string): boolean {
    return this.services.builtIns?.isOptional(name) === true && !this.isDefinedByUser(name);
  }

  names(): Set<string> {
    return new Set(this.layers.flatMap((layer) => [...layer.keys()]));
  }

  /** The definitions that contribute to the variable's value, from the lowest precedence to the highest. */
  definitions(name: string): Variable[] {
    const all = this.layers.flatMap((layer) => layer.get(name) ?? []);
    const isFinal = ({ value }: Variable): boolean => typeof value !== "object";
    const hiding = all.findLastIndex(isFinal);
    const replacing = all.findLastIndex(({ replaces }) => replaces?.some((path) => path.length === 0));
    return all.slice(Math.max(replacing, hiding === all.length - 1 ? hiding : hiding + 1));
  }

  isAuthored(name: string): boolean {
    const definitions = this.definitions(name);
    return definitions.length > 0 && definitions.every((one) => one.isAuthored && !valueStats(one.value).expression);
  }

  provenanceOf(name: string): TextProvenance {
    const highest = this.definitions(name).at(-1);
    if (!this.isAuthored(name)) return { source: "data", parts: highest?.parts };
    return { source: highest?.isArgument ? "argument" : "file" };
  }

  async get(name: string): Promise<Value | LazyMap | undefined> {
    if (!this.has(name)) return undefined;
    const value = await this.read(name);
    if (value instanceof LazyMap) return value;
    return replaceDeferreds(value, (deferred) => this.#resolved.get(deferred) ?? awaiting(deferred));
  }

  /** Like `read`, for a caller that needs plain data. Of a lazy map it gives only what is needed to follow `path`. */
  async raw(name: string, readers: readonly string[] = [], path = name): Promise<Value> {
    const value = await this.read(name, readers);
    return value instanceof LazyMap ? (await import("./read-along.js")).readAlong(value, path) : value;
  }

  /**
   * The variable's value, with its calls made and its Deferreds unresolved. `readers` is the chain of variables that
   * read it.
   */
  async read(name: string, readers: readonly string[] = []): Promise<Value | LazyMap> {
    if (this.#blended.has(name)) return this.#blended.get(name) as Value;
    const { builtIns, peer, facts } = this.services;
    if (!this.isDefinedByUser(name))
      return builtIns?.has(name) ? builtIns.get(name, readers) : (peer?.facts() ?? facts);
    const reader = this.#readerName(name);
    if (readers.includes(reader)) {
      const cycle = [...readers.slice(readers.indexOf(reader)), reader].join(" -> ");
      throw failure("variable-cycle", `Variables read each other in a cycle: ${cycle}.`, {
        hint: "Give one of them another name. !Var reads a variable's final value, not that of a lower layer.",
      });
    }
    const evaluated: Variable[] = [];
    for (const one of this.definitions(name))
      evaluated.push({ ...one, value: await this.evaluateDefinition(name, one, readers) });
    const value = blended(evaluated);
    this.#blended.set(name, isSecretName(name) ? new Sensitive(value) : value);
    return this.#blended.get(name) as Value;
  }

  #readerName(name: string): string {
    const { peer } = this.services;
    return peer === undefined ? name : `hostvars.${peer.name}.${name}`;
  }

  /** The value of one of a variable's definitions. */
  evaluateDefinition(name: string, one: Variable, readers: readonly string[] = []): Value | Promise<Value> {
    const chain = [...readers, this.#readerName(name)];
    const elsewhere = this.services.evaluateElsewhere?.(name, one, chain);
    return elsewhere ?? (one.isAuthored ? this.#evaluate(one.value, chain) : one.value);
  }

  async call(name: string, args: readonly Value[], place: () => Place): Promise<Value> {
    return this.resolveDeferreds(
      await (await this.services.calls()).call(name, args, place, { scope: this, readers: [] }),
    );
  }

  onReveal(secret: Sensitive<Value>): void {
    this.services.onReveal(secret);
  }

  render(template: Template, guard?: OutputGuard): Promise<string | Sensitive<string>> {
    return this.#resolving(() => render(template, this, guard));
  }

  /** Rendered text for a variable to hold. Its parts are kept, as a later task may use it as a path. */
  async renderVariable(template: Template): Promise<Pick<Variable, "value" | "isAuthored" | "parts">> {
    let parts: readonly RenderedFragment[] = [];
    const value = await this.render(template, (fragments) => {
      parts = fragments;
      return joined(fragments);
    });
    return { value, isAuthored: false, parts };
  }

  /** Like `renderVariable`, but a template that is one `{{ }}` and nothing else gives its value, of whatever type. */
  async renderArgument(template: Template): Promise<Pick<Variable, "value" | "isAuthored" | "parts">> {
    if (template.body.length !== 1 || template.body[0]?.kind !== "print") return this.renderVariable(template);
    let parts: readonly RenderedFragment[] = [];
    let content: Value = null;
    const keep: OutputGuard = (fragments) => {
      parts = fragments;
      // This also asks for each Deferred inside a map, which printing does not.
      content = revealed(fragments[0]?.value ?? null);
      return joined(fragments);
    };
    const text = await this.#resolving(() => render(template, this, keep, true));
    const value = typeof content === "string" ? text : (parts[0]?.value ?? null);
    return isContainer(content) ? { value, isAuthored: false } : { value, isAuthored: false, parts };
  }

  /** An entry that the user wrote, with its text rendered and then its calls made. Deferreds are left as they are. */
  async compute(container: Container, key: Key): Promise<Value> {
    const rendered = new Map<Container, Map<Key, Value>>();
    for (const [holder, at] of templatedEntries(container, key))
      rendered.set(holder, (rendered.get(holder) ?? new Map()).set(at, await this.render(templateAt(holder, at))));
    const fill = (holder: Container, at: Key): Value => {
      const value = child(holder, at) ?? null;
      if (!isContainer(value)) return rendered.get(holder)?.get(at) ?? value;
      return rewriteEntries(value, (_, inner) => fill(value, inner));
    };
    const written = child(container, key) ?? null;
    return this.#evaluate(rendered.size === 0 ? written : fill(container, key), [], () => placeOf(container, [key]));
  }

  /** Makes the calls in what the user wrote, and renders none of its text. */
  evaluate(written: Value, readers: readonly string[] = []): Promise<Value> {
    return this.#evaluate(written, readers);
  }

  /** `value` with every Deferred in it resolved. */
  resolveDeferreds(value: Value): Promise<Value> {
    return this.#resolving(async () =>
      replaceDeferreds(value, (deferred) => {
        if (!this.#resolved.has(deferred)) throw new Unresolved(deferred);
        return this.#resolved.get(deferred) as Value;
      }),
    );
  }

  async test(container: Container, key: Key): Promise<boolean> {
    if (!isExpression(child(container, key))) return this.#resolving(() => holds(conditionAt(container, key), this));
    return isTruthy(await this.resolveDeferreds(await this.compute(container, key)), () => placeOf(container, [key]));
  }

  async #evaluate(value: Value, readers: readonly string[], place?: () => Place): Promise<Value> {
    if (!isContainer(value) || !valueStats(value).expression) return value;
    const variables = new Map<string, Value>();
    const ownPlace = (): Place => placeOf(value, [[...value.keys()][0] as Key]);
    for (const [name, path] of pathsRead(value)) {
      await this.services.peer?.prepare(path.split("."));
      if (!this.has(name)) continue;
      const found = await this.read(name, readers);
      variables.set(
        name,
        found instanceof LazyMap
          ? await (await import("./read-along.js")).readAlong(found, path, variables.get(name), place ?? ownPlace)
          : found,
      );
    }
    return (await this.services.calls()).evaluate(value, variables, place ?? ownPlace, { scope: this, readers });
  }

  /**
   * Runs `work` again after resolving each Deferred that it turns out to need. Rendering has no effects, so that is
   * safe.
   */
  async #resolving<T>(work: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await work();
      } catch (error) {
        if (!(error instanceof Unresolved)) throw error;
        this.#resolved.set(error.deferred, await this.services.resolve(error.deferred));
      }
    }
  }
}
