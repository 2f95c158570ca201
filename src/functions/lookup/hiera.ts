import { failure, formatPlace, type Place, withPlace } from "../../diagnostics/diagnostic.js";
import { nearest } from "../../diagnostics/suggest.js";
import { redacted } from "../../documents/secrets.js";
import { placeOf } from "../../documents/spans.js";
import { isMapping, type Mapping, Sensitive, type Value } from "../../documents/value.js";
import { writeCompactJson } from "../../documents/write-json.js";
import type { Surroundings } from "../engine.js";
import type { Frame } from "../frame.js";
import { type Config, readConfig } from "./config.js";
import { interpolate } from "./interpolate.js";
import { digInto, findFact, splitKey } from "./keys.js";
import { resolveLevel } from "./locations.js";
import { readStrategy, type Strategy } from "./merge.js";
import { asYamlReadsIt, changedSpelling } from "./numbers.js";
import { convert, type KeyOptions, LOOKUP_OPTIONS, makesSensitive, optionsFor } from "./options.js";
import { Source } from "./sources.js";

export interface Search {
  /** It beats `lookup_options`. */
  readonly merge?: Value | undefined;
  /** Keys and variables that come before all data and facts, and variables that come after. */
  readonly override?: Mapping | undefined;
  readonly defaults?: Mapping | undefined;
}

/** What one search did. A value is absent where the location lacks the key, and is Sensitive if the key is. */
export type Step =
  | {
      readonly kind: "search";
      readonly key: string;
      readonly config: string;
      readonly merge: string;
      readonly from: string;
    }
  | { readonly kind: "location"; readonly source: Source; readonly value: Value | undefined };

const DEEPEST_INTERPOLATION = 100;

/** The project's data, for one set of facts. Nothing is read until a key is asked for. */
export class Hiera {
  /** Told of each step of a search that the user asked for. */
  onStep: ((step: Step) => void) | undefined;
  #config: Config | undefined;
  #levels: Promise<Source[][]> | undefined;
  #sources: Source[] = [];
  #options: Promise<Mapping> | undefined;
  #hasWarned = false;
  readonly #results = new Map<string, Value | undefined>();

  constructor(private readonly surroundings: Surroundings) {}

  /** Undefined if no level has the key. */
  async find(key: string, search: Search, frame: Frame): Promise<Value | undefined> {
    const value = await this.#find(key, search, frame);
    this.#notePlugins(frame);
    return value === undefined ? undefined : this.#settle(value, frame);
  }

  async interpolate(value: Value, frame: Frame): Promise<Value> {
    return this.#settle(await this.#interpolate(value, {}, frame), frame);
  }

  hintForMissing(key: string): string {
    if (this.#config === undefined) return "There is no hiera.yaml in the project's root or the working directory.";
    const [root] = splitKey(key);
    const meant = nearest(
      root,
      this.#sources.flatMap(({ data }) => [...(data?.keys() ?? [])]),
      2,
    );
    return meant && meant !== root
      ? `Did you mean ${meant}?`
      : "Add it to the data, or pass a default. kombustion lookup --explain shows where it was sought.";
  }

  /** In the wrong folder, every default would be used without a word. */
  warnIfAbsent({ journal, place }: Frame): void {
    if (this.#config !== undefined || this.#hasWarned) return;
    this.#hasWarned = true;
    journal.report({
      severity: "warning",
      code: "hiera",
      message: "There is no hiera.yaml, so lookup gives its default.",
      ...place(),
    });
  }

  async #find(key: string, search: Search, frame: Frame): Promise<Value | undefined> {
    if (search.override?.has(key)) return search.override.get(key);
    const [root, ...parts] = splitKey(key);
    if (root === LOOKUP_OPTIONS) return undefined;
    const chain = [...frame.lookups.filter((name) => !name.startsWith("\0")), key];
    if (frame.lookups.includes(key) || chain.length > DEEPEST_INTERPOLATION) {
      const message = frame.lookups.includes(key)
        ? `Keys refer to each other in a cycle: ${chain.slice(chain.indexOf(key)).join(" -> ")}.`
        : `Keys refer to each other deeper than the limit of ${DEEPEST_INTERPOLATION}.`;
      throw failure("lookup-cycle", message, { hint: "Write one of the values out." });
    }
    const id = `${writeCompactJson(redacted(search.merge ?? null))} ${key}`;
    const isShared =
      !search.override &&
      !search.defaults &&
      frame.lookups.length === chain.length - 1 &&
      !frame.lookups.includes(LOOKUP_OPTIONS);
    if (isShared && this.#results.has(id)) return this.#results.get(id);

    const options = optionsFor(root, await this.#lookupOptions(frame));
    const merge = search.merge ?? options?.merge ?? "first";
    const strategy = readStrategy(merge, search.merge === undefined ? options?.place : undefined);
    const explain = frame.lookups.length === 0 ? this.onStep : undefined;
    const from = mergeSource(search, options);
    explain?.({
      kind: "search",
      key: root,
      config: this.#config?.file ?? "",
      merge: typeof merge === "string" ? merge : writeCompactJson(merge),
      from,
    });
    const merged = await this.#gather(
      root,
      strategy,
      search,
      { ...frame, lookups: [...frame.lookups, key] },
      (source, value) =>
        explain?.({
          kind: "location",
          source,
          value: value !== undefined && makesSensitive(options) ? new Sensitive(value) : value,
        }),
    );
    const found = digInto(merged, parts, key);
    // Converted to text, a changed number could no longer be seen.
    const result =
      found === undefined
        ? undefined
        : convert(options?.convertTo && !makesSensitive(options) ? this.#settle(found, frame) : found, options);
    if (isShared) this.#results.set(id, result);
    return result;
  }

  /** The locations of a level are merged first, then the levels, which is where a knockout is used up. */
  async #gather(
    root: string,
    strategy: Strategy,
    search: Search,
    frame: Frame,
    tried?: (source: Source, value: Value | undefined) => void,
  ): Promise<Value | undefined> {
    this.#levels ??= this.#readLevels(frame);
    const byLevel: Value[] = [];
    for (const sources of await this.#levels) {
      const values: Value[] = [];
      for (const source of sources) {
        let value = await source.get(root, frame);
        if (value !== undefined && !source.isPlugin)
          value = await this.#interpolateAt(value, placeOf(source.data, [root]), search, frame);
        tried?.(source, value);
        if (value === undefined) continue;
        if (strategy.name === "first") return value;
        values.push(value);
      }
      if (values.length > 0) byLevel.push(sources.length === 1 ? (values[0] as Value) : strategy.join(values));
    }
    return byLevel.length === 0 ? undefined : strategy.finish(strategy.join(byLevel));
  }

  async #readLevels(frame: Frame): Promise<Source[][]> {
    const config = readConfig(this.surroundings.workspace);
    this.#config = config;
    const levels: Source[][] = [];
    for (const level of config?.levels ?? []) {
      const resolved = await resolveLevel(level, config as Config, frame).catch((error: unknown) =>
        Promise.reject(withPlace(error, level.place)),
      );
      levels.push(resolved.found.map((location) => new Source(resolved, location)));
    }
    this.#sources = levels.flat();
    return levels;
  }

  /** A lookup made while they are being gathered does without them. */
  async #lookupOptions(frame: Frame): Promise<Mapping> {
    if (frame.lookups.includes(LOOKUP_OPTIONS)) return new Map();
    const gathering = { ...frame, isSecret: false, lookups: [LOOKUP_OPTIONS] };
    this.#options ??= this.#gather(LOOKUP_OPTIONS, readStrategy("hash"), {}, gathering, ({ data, level }, value) => {
      if (value === undefined || isMapping(value)) return;
      throw failure("hiera", "lookup_options must be a map of keys.", {
        ...level.place,
        ...placeOf(data, [LOOKUP_OPTIONS]),
        hint: "Check its indentation, or remove it.",
      });
    }).then((options) => (options ?? new Map()) as Mapping);
    return this.#options;
  }

  async #interpolateAt(value: Value, place: Place, search: Search, frame: Frame): Promise<Value> {
    const filled = await this.#interpolate(value, search, frame).catch((error: unknown) =>
      Promise.reject(withPlace(error, place)),
    );
    return filled === value ? value : frame.engine.allowance.charge(filled, "an interpolation", () => place);
  }

  #interpolate(value: Value, { override, defaults }: Search, frame: Frame): Promise<Value> {
    return interpolate(value, {
      fact: (name) => findFact(name, this.surroundings.facts, override, defaults),
      lookup: async (key) => {
        frame.engine.allowance.begin(frame.place);
        const found = await this.#find(key, { override, defaults }, frame);
        return found === undefined ? defaults?.get(key) : found;
      },
      settle: (found) => this.#settle(found, frame),
    });
  }

  #settle(value: Value, frame: Frame): Value {
    return asYamlReadsIt(value, (numeral, plain, isSecret) => {
      if (!this.surroundings.isForCloudFormation) return;
      throw changedSpelling(
        numeral,
        plain,
        isSecret || frame.isSecret,
        this.#sources.map(({ data }) => data ?? null),
      );
    });
  }

  /** Results are shared between calls, so any of them may have come from a backend. */
  #notePlugins({ journal }: Frame): void {
    const backend = this.#sources.find(({ isPlugin, location }) => isPlugin && location.exists)?.level.backend;
    if (backend !== undefined) journal.add({ kind: "plugin", label: `the backend ${backend}` });
  }
}

function mergeSource(search: Search, options: KeyOptions | undefined): string {
  if (search.merge !== undefined) return "the merge argument";
  return options?.merge === undefined
    ? "the default"
    : `lookup_options.${options.entry} at ${formatPlace(options.place)}`;
}
