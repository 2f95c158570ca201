import {
  type Diagnostic,
  failure,
  formatPlace,
  KombustionError,
  type Place,
  withPlace,
} from "../../diagnostics/diagnostic.js";
import { Report } from "../../diagnostics/report.js";
import { nearest } from "../../diagnostics/suggest.js";
import { redacted } from "../../documents/secrets.js";
import { placeOf } from "../../documents/spans.js";
import {
  Deferred,
  isContainer,
  isMapping,
  type Mapping,
  Sensitive,
  scalarText,
  type Value,
} from "../../documents/value.js";
import { writeCompactJson } from "../../documents/write-json.js";
import type { FunctionContext } from "../context.js";
import type { DataLookup, Frame } from "../frame.js";
import { booleanWarnings } from "./booleans.js";
import { refuseCiphertext } from "./ciphertext.js";
import { type HieraConfig, readConfig } from "./config.js";
import { type FactHost, Facts, factUnavailable } from "./facts.js";
import { interpolate } from "./interpolate.js";
import { digInto, splitKey } from "./keys.js";
import { type ResolvedLevel, resolveLevel } from "./locations.js";
import { type MergeStrategy, readStrategy } from "./merge.js";
import { asYamlReadsIt, changedSpelling } from "./numbers.js";
import {
  isSecretKey,
  optionWarnings,
  refuseMissedSecret,
  type SecretMark,
  secretEntries,
  secretMarks,
} from "./option-layers.js";
import { convert, isSensitiveConversion, type KeyOptions, LOOKUP_OPTIONS, optionsFor } from "./options.js";
import type { SearchOptions, SearchStep } from "./search.js";
import { skippedFileWarnings } from "./skipped-files.js";
import { DataSource } from "./sources.js";

interface MergedOptions {
  readonly merged: Mapping;
  readonly secrets: ReadonlySet<string>;
  readonly marks: readonly SecretMark[];
}

interface LevelSources {
  readonly level: ResolvedLevel;
  readonly sources: readonly DataSource[];
}

const DEEPEST_INTERPOLATION = 100;

/** The project's data, for one set of facts. Nothing is read until a key is asked for. */
export class Hiera implements DataLookup {
  onStep: ((step: SearchStep) => void) | undefined;
  #config: HieraConfig | undefined;
  #levels: Promise<LevelSources[]> | undefined;
  readonly #facts: Facts;
  #sources: DataSource[] = [];
  #options: Promise<MergedOptions> | undefined;
  readonly #warned = new Set<string>();
  readonly #normalized = new WeakMap<object, Value>();
  readonly #results = new Map<string, Value | undefined>();

  /** `host` is given for a playbook. */
  constructor(
    private readonly context: FunctionContext,
    private readonly host?: FactHost,
  ) {
    this.#facts = new Facts(context.facts, host);
  }

  async find(key: string, search: SearchOptions, frame: Frame): Promise<Value | undefined> {
    const value = await this.#find(key, search, frame);
    this.#notePlugins(frame);
    return value === undefined ? undefined : this.#normalizeNumbers(value, frame);
  }

  async interpolate(value: Value, frame: Frame): Promise<Value> {
    return this.#normalizeNumbers(await this.#interpolate(value, frame.place(), {}, frame), frame);
  }

  hintForMissing(key: string): string {
    if (this.#config === undefined) return "There is no hiera.yaml in the project's root or the working directory.";
    const [root] = splitKey(key);
    if (root === LOOKUP_OPTIONS)
      return "That key is reserved. kombustion lookup KEY --explain shows the options that apply.";
    return (
      this.#nearKeyHint(key) ??
      "Add it to the data, or pass a default. kombustion lookup --explain shows where it was sought."
    );
  }

  #nearKeyHint(key: string): string | undefined {
    const [root] = splitKey(key);
    const keys = this.#sources.flatMap(({ data }) => [...(data?.keys() ?? [])]);
    const meant = nearest(root, keys, 2);
    return meant && meant !== root ? `Did you mean ${meant}?` : undefined;
  }

  warnIfAbsent(frame: Frame): void {
    if (this.#config !== undefined) return;
    this.#warnOnce(frame, {
      severity: "warning",
      code: "hiera",
      message: "There is no hiera.yaml, so lookup gives its default.",
      hint: "Put one beside the manifest. No other name is read, not even hiera.yml.",
    });
  }

  #warnOnce({ journal }: Frame, found: Diagnostic): void {
    const id = `${formatPlace(found)} ${found.message}`;
    if (!this.#warned.has(id)) journal.report({ ...found, severity: "warning" });
    this.#warned.add(id);
  }

  async #find(key: string, search: SearchOptions, frame: Frame): Promise<Value | undefined> {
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

    const all = await this.#lookupOptions(frame);
    const options = optionsFor(root, all.merged);
    const isRootSecret = isSecretKey(root, all.secrets);
    if (!isRootSecret && all.marks.length > 0) refuseMissedSecret(root, all.marks, this.#files());
    // A pattern such as ^.*password$ also covers a part of a key, such as db.password.
    const isSecret = isRootSecret || (parts.length > 0 && isSecretKey(key, all.secrets));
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
    const merged = await this.#searchLevels(
      root,
      strategy,
      search,
      { ...frame, lookups: [...frame.lookups, key] },
      (source, value) => {
        explain?.({
          kind: "location",
          source,
          value: value !== undefined && isSecret ? new Sensitive(value) : value,
        });
        if (value === undefined || source.data === undefined) return;
        const path = parts.map((part) => (typeof part === "number" ? part : scalarText(part)));
        if (!source.isPlugin) refuseCiphertext(source.data, root, path);
        if (options?.convertTo === "Boolean") return;
        for (const warning of booleanWarnings(source.data, root, path, isSecret || frame.isSecret))
          this.#warnOnce(frame, warning);
      },
    );
    const found = digInto(merged, parts, key);
    let result = found === undefined || !isSecret || found instanceof Deferred ? found : new Sensitive<Value>(found);
    // Numbers are checked before the conversion, since a changed spelling cannot be detected in text.
    if (result !== undefined && options?.convertTo !== undefined && !isSensitiveConversion(options.convertTo))
      result = convert(this.#normalizeNumbers(result, frame), options);
    if (isShared) this.#results.set(id, result);
    return result;
  }

  /** The locations of each level are merged first, and then the levels. A knockout is consumed in that second merge. */
  async #searchLevels(
    root: string,
    strategy: MergeStrategy,
    search: SearchOptions,
    frame: Frame,
    onTried?: (source: DataSource, value: Value | undefined) => void,
  ): Promise<Value | undefined> {
    const byLevel: Value[] = [];
    for (const { level, sources } of await this.#levelsFor(frame)) {
      if (level.awaitedFact !== undefined && root !== LOOKUP_OPTIONS)
        throw withPlace(factUnavailable(level.awaitedFact), level.place);
      const values: Value[] = [];
      for (const source of sources) {
        let value = await source.get(root, frame);
        if (value !== undefined && !source.isPlugin)
          value = await this.#interpolateAt(value, placeOf(source.data, [root]), search, frame);
        onTried?.(source, value);
        if (value === undefined) continue;
        if (strategy.name === "first") return value;
        values.push(value);
      }
      if (values.length > 0) byLevel.push(sources.length === 1 ? (values[0] as Value) : strategy.join(values));
    }
    return byLevel.length === 0 ? undefined : strategy.finish(strategy.join(byLevel));
  }

  #levelsFor(frame: Frame): Promise<LevelSources[]> {
    this.#levels ??= this.#readLevels(frame);
    return this.#levels;
  }

  async #readLevels(frame: Frame): Promise<LevelSources[]> {
    const { workspace } = this.context;
    const warnings = new Report();
    const config = readConfig(workspace, warnings);
    this.#config = config;
    const levels: LevelSources[] = [];
    for (const level of config?.levels ?? []) {
      const resolved = await resolveLevel(level, config as HieraConfig, this.#facts, frame).catch((error: unknown) =>
        Promise.reject(withPlace(error, level.place)),
      );
      levels.push({ level: resolved, sources: resolved.found.map((location) => new DataSource(resolved, location)) });
    }
    this.#sources = levels.flatMap(({ sources }) => sources);
    const skipped = config === undefined ? [] : skippedFileWarnings(this.#sources, config, workspace.directory);
    for (const warning of [...warnings.diagnostics, ...skipped]) this.#warnOnce(frame, warning);
    return levels;
  }

  /** The data files that have been read. */
  #files(): Mapping[] {
    return this.#sources.flatMap(({ data, isPlugin }) => (data && !isPlugin ? [data] : []));
  }

  /** A lookup that runs while `lookup_options` are being read knows only which keys the files mark as Sensitive. */
  async #lookupOptions(frame: Frame): Promise<MergedOptions> {
    if (frame.lookups.includes(LOOKUP_OPTIONS)) {
      const files = (await this.#levelsFor(frame))
        .flatMap(({ sources }) => sources)
        .filter(({ isPlugin }) => !isPlugin);
      const layers = await Promise.all(files.map((source) => source.get(LOOKUP_OPTIONS, frame)));
      return { merged: new Map(), secrets: secretEntries(layers), marks: [] };
    }
    this.#options ??= this.#readOptions({ ...frame, isSecret: false, lookups: [LOOKUP_OPTIONS] });
    return this.#options;
  }

  async #readOptions(frame: Frame): Promise<MergedOptions> {
    const layers: (Value | undefined)[] = [];
    const merged = await this.#searchLevels(
      LOOKUP_OPTIONS,
      readStrategy("hash"),
      {},
      frame,
      ({ data, level }, value) => {
        layers.push(value);
        if (value === undefined || isMapping(value)) return;
        throw failure("hiera", "lookup_options must be a map of keys.", {
          ...level.place,
          ...placeOf(data, [LOOKUP_OPTIONS]),
          hint: "Check its indentation, or remove it.",
        });
      },
    );
    const files = this.#files();
    for (const warning of optionWarnings(files)) this.#warnOnce(frame, warning);
    return { merged: (merged ?? new Map()) as Mapping, secrets: secretEntries(layers), marks: secretMarks(files) };
  }

  async #interpolateAt(value: Value, place: Place, search: SearchOptions, frame: Frame): Promise<Value> {
    const filled = await this.#interpolate(value, place, search, frame).catch((error: unknown) =>
      Promise.reject(withPlace(error, place)),
    );
    return filled === value ? value : frame.runtime.budget.charge(filled, "an interpolation", () => place);
  }

  #interpolate(value: Value, place: Place, { override, defaults }: SearchOptions, frame: Frame): Promise<Value> {
    return interpolate(value, {
      fact: async (name) => {
        const fact = await this.#facts.find(name, frame, override, defaults);
        if (fact !== undefined) return fact;
        if (this.#facts.isUnavailable(name)) throw factUnavailable(name);
        // A name that does not look like a fact may be a piece of a password, so it is not shown.
        const isNamed = !frame.isSecret && this.#facts.looksLikeFact(name);
        this.#warnOnce(frame, {
          severity: "warning",
          code: "unknown-fact",
          message: `This value has a %{${isNamed ? name : "…"}} that names no fact, so that part is left empty.`,
          ...place,
          hint:
            (isNamed && this.#facts.hintFor(name)) ||
            "Check the name. To keep the text, write %{literal('%')} for its %.",
        });
        return undefined;
      },
      lookup: async (key) => {
        frame.runtime.budget.begin(frame.place);
        const found = await this.#find(key, { override, defaults }, frame);
        if (found !== undefined) return found;
        if (defaults?.has(key)) return defaults.get(key);
        this.#warnOnce(frame, {
          severity: "warning",
          code: "interpolation",
          message: `This value uses ${frame.isSecret ? "a key" : `the key ${key}`}, which is in no level, so that part is left empty.`,
          ...place,
          hint: frame.isSecret
            ? undefined
            : (this.#nearKeyHint(key) ?? "Add it to the data, with the value '' if it is meant to be empty."),
        });
        return undefined;
      },
      normalize: (found) => this.#normalizeNumbers(found, frame),
    });
  }

  #normalizeNumbers(value: Value, frame: Frame): Value {
    const known = isContainer(value) ? this.#normalized.get(value) : undefined;
    if (known !== undefined) return known;
    const normalized = asYamlReadsIt(value, (numeral, plain, isSecret) => {
      const files = this.#sources.map(({ data }) => data ?? null);
      const found = changedSpelling(numeral, plain, isSecret || frame.isSecret, files, frame.place());
      if (this.context.isForCloudFormation || this.host !== undefined) throw new KombustionError([found]);
      this.#warnOnce(frame, found);
    });
    if (isContainer(value)) this.#normalized.set(value, normalized);
    return normalized;
  }

  /**
   * Records that a plugin's backend may have contributed. Results are cached, so this cannot be known for each call.
   */
  #notePlugins({ journal }: Frame): void {
    const backend = this.#sources.find(({ isPlugin, location }) => isPlugin && location.exists)?.level.backend;
    if (backend !== undefined) journal.add({ kind: "plugin", label: `the backend ${backend}` });
  }
}

function mergeSource(search: SearchOptions, options: KeyOptions | undefined): string {
  if (search.merge !== undefined) return "the merge argument";
  return options?.merge === undefined
    ? "the default"
    : `lookup_options.${options.entry} at ${formatPlace(options.place)}`;
}
