import { revealed } from "../../documents/secrets.js";
import { type Deferred, Sensitive, type Value } from "../../documents/value.js";
import type { Journal } from "../journal.js";
import type { Machine } from "../machine.js";
import { originOf } from "./origins.js";
import { mapDeferreds, replaceDeferreds } from "./walk.js";

/** Resolves Deferreds on one machine, each once. */
export class DeferredResolver {
  readonly #results = new Map<Deferred<Value>, Promise<Value>>();

  constructor(
    private readonly machine: Machine,
    private readonly journal: Journal,
  ) {}

  /** `value` with a Sensitive result in place of each Deferred, at any depth. */
  async resolve(value: Value): Promise<Value> {
    const results = await mapDeferreds(value, (deferred) => this.#contentOf(deferred));
    return replaceDeferreds(value, (deferred) => new Sensitive(results.get(deferred) as Value));
  }

  #contentOf(deferred: Deferred<Value>): Promise<Value> {
    if (!this.#results.has(deferred)) this.#results.set(deferred, this.#call(deferred));
    return this.#results.get(deferred) as Promise<Value>;
  }

  async #call(deferred: Deferred<Value>): Promise<Value> {
    const given = [...deferred.args];
    const results = await mapDeferreds(given, (inner) => this.#contentOf(inner));
    const filled = (wrap: (content: Value) => Value): Value[] =>
      replaceDeferreds(given, (inner) => wrap(results.get(inner) as Value)) as Value[];
    const { frame: made, check } = originOf(deferred);
    const frame = { ...made, machine: this.machine, journal: this.journal, lookups: [] };
    const args = filled((content) => new Sensitive(content));
    const alternatives = results.size > 0 ? filled((content) => content) : undefined;
    const result = await frame.runtime.call({ name: deferred.name, args, alternatives, wasPermitted: true }, frame);
    // A deferred call may itself return Deferreds.
    const content = revealed(await this.resolve(result));
    check?.(content);
    return content;
  }
}
