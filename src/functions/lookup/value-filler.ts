import { KombustionError, type Place, withPlace } from "../../diagnostics/diagnostic.js";
import { placeOf } from "../../documents/spans.js";
import type { Value } from "../../documents/value.js";
import type { Frame } from "../frame.js";
import type { Facts, NameOptions } from "./facts.js";
import { VariablePending } from "./host.js";
import { type InterpolationSource, interpolate } from "./interpolate.js";
import type { SearchOptions } from "./search.js";
import type { DataSource } from "./sources.js";
import type { Warn } from "./warn-once.js";

/** What `%{lookup()}` needs of the data. */
interface Keys {
  find(key: string, search: SearchOptions, frame: Frame): Promise<Value | undefined>;
  nearKeyHint(key: string): string | undefined;
  normalize(value: Value, frame: Frame): Value;
}

/** Interpolates the values of data files, and warns of the parts that are left empty. */
export class ValueFiller {
  constructor(
    private readonly facts: Facts,
    private readonly keys: Keys,
    private readonly warn: Warn,
  ) {}

  /** What `source` has for `root`, decrypted as far as `parts` need it, and interpolated. */
  async valueIn(
    source: DataSource,
    [root, ...parts]: readonly [string, ...string[]],
    { override, defaults }: SearchOptions,
    frame: Frame,
  ): Promise<Value | undefined> {
    const value = await source.get(root, frame, parts);
    if (value === undefined || source.isPlugin) return value;
    const place = placeOf(source.data, [root]);
    const { owner } = source.level.config;
    const options = frame.caller?.isRole && owner !== "shared role" ? { owner } : { owner, override, defaults };
    const filled = await interpolate(value, {
      ...this.#source(place, options, frame),
      forSecrets: this.#source(place, options, { ...frame, isSecret: true }),
    }).catch((error: unknown) => Promise.reject(withPlace(error, place)));
    return filled === value ? value : frame.runtime.budget.charge(filled, "an interpolation", () => place);
  }

  /** Interpolates a plugin's value. A variable may be a password that nothing marks, so it needs the `secrets` grant. */
  forPlugin(value: Value, frame: Frame): Promise<Value> {
    const isFactsOnly = frame.caller?.grants.includes("secrets") !== true;
    return interpolate(value, this.#source(frame.place(), { isFactsOnly }, frame));
  }

  #source(place: Place, options: NameOptions, frame: Frame): InterpolationSource {
    return {
      fact: (name) => this.#fact(name, place, options, frame),
      lookup: (key) => this.#lookup(key, place, options, frame),
      normalize: (found) => this.keys.normalize(found, frame),
    };
  }

  async #fact(name: string, place: Place, options: NameOptions, frame: Frame): Promise<Value | undefined> {
    const found = await this.facts.find(name, options).catch((error: unknown) => {
      // A level can be left out until a variable is known, but a value cannot.
      throw error instanceof VariablePending ? new KombustionError(error.diagnostics) : error;
    });
    if (found !== undefined) return found.value;
    // A name that does not look like a fact may be a piece of a password, so it is not shown.
    const isNamed = !frame.isSecret && this.facts.looksLikeFact(name);
    this.warn(frame, {
      severity: "warning",
      code: "unknown-fact",
      message: `This value has a %{${isNamed ? name : "…"}} that names no fact, so that part is left empty.`,
      ...place,
      hint:
        (isNamed && this.facts.hintFor(name)) || "Check the name. To keep the text, write %{literal('%')} for its %.",
    });
    return undefined;
  }

  async #lookup(key: string, place: Place, options: NameOptions, frame: Frame): Promise<Value | undefined> {
    const { override, defaults } = options;
    frame.runtime.budget.begin(frame.place);
    const found = await this.keys.find(key, { override, defaults }, frame);
    if (found !== undefined) return found;
    if (defaults?.has(key)) return defaults.get(key);
    this.warn(frame, {
      severity: "warning",
      code: "interpolation",
      message: `This value uses ${frame.isSecret ? "a key" : `the key ${key}`}, which is in no level, so that part is left empty.`,
      ...place,
      hint: frame.isSecret
        ? undefined
        : (this.keys.nearKeyHint(key) ?? "Add it to the data, with the value '' if it is meant to be empty."),
    });
    return undefined;
  }
}
