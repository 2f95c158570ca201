import { failure, formatPlace, KombustionError } from "../../diagnostics/diagnostic.js";
import { redacted, revealed } from "../../documents/secrets.js";
import { Deferred, isContainer, Sensitive, scalarText, type Value } from "../../documents/value.js";
import { writeCompactJson } from "../../documents/write-json.js";
import type { FunctionContext } from "../context.js";
import type { DataLookup, Frame } from "../frame.js";
import { booleanWarnings } from "./booleans.js";
import { refuseCiphertext } from "./ciphertext.js";
import { Facts } from "./facts.js";
import { Hierarchy } from "./hierarchy.js";
import type { LookupHost } from "./host.js";
import { digInto, splitKey } from "./keys.js";
import { readStrategy } from "./merge.js";
import { asYamlReadsIt, changedSpelling } from "./numbers.js";
import { OptionReader } from "./option-reader.js";
import { convert, isSensitiveConversion, type KeyOptions, LOOKUP_OPTIONS } from "./options.js";
import type { SearchOptions, SearchStep } from "./search.js";
import { ValueFiller } from "./value-filler.js";
import { type Warn, warnOnce } from "./warn-once.js";

const DEEPEST_INTERPOLATION = 100;

/** The project's data, for one set of facts and variables. Nothing is read until a key is asked for. */
export class Hiera implements DataLookup {
  onStep: ((step: SearchStep) => void) | undefined;
  readonly #warn: Warn;
  readonly #hierarchy: Hierarchy;
  readonly #filler: ValueFiller;
  readonly #options: OptionReader;
  readonly #normalized = new WeakMap<object, Value>();
  readonly #results = new Map<string, Value | undefined>();

  /** `host` is given for a playbook. */
  constructor(
    private readonly context: FunctionContext,
    private readonly host?: LookupHost,
  ) {
    const facts = new Facts(context.facts, host);
    this.#warn = warnOnce(host?.warned);
    this.#hierarchy = new Hierarchy(facts, host, this.#warn);
    const keys = {
      find: this.#find.bind(this),
      normalize: this.#normalizeNumbers.bind(this),
      nearKeyHint: (key: string) => this.#hierarchy.nearKeyHint(key),
    };
    this.#filler = new ValueFiller(facts, keys, this.#warn);
    this.#options = new OptionReader(this.#hierarchy, this.#filler, this.#warn);
  }

  async find(key: string, search: SearchOptions, frame: Frame): Promise<Value | undefined> {
    const value = await this.#find(key, search, frame);
    this.#notePlugins(frame);
    return value === undefined ? undefined : this.#normalizeNumbers(value, frame);
  }

  async interpolate(value: Value, frame: Frame): Promise<Value> {
    return this.#normalizeNumbers(await this.#filler.forPlugin(value, frame), frame);
  }

  hintForMissing(key: string): string {
    if (this.#hierarchy.configs.length === 0 && !this.host?.isRoleOnly) {
      const beside = this.host?.playbookFolder === undefined ? "" : "beside the playbook, or ";
      return `There is no hiera.yaml ${beside}in the project's root or the working directory.`;
    }
    const [root] = splitKey(key);
    if (root === LOOKUP_OPTIONS)
      return "That key is reserved. kombustion lookup KEY --explain shows the options that apply.";
    return (
      this.#hierarchy.nearKeyHint(key) ??
      "Add it to the data, or pass a default. kombustion lookup --explain shows where it was sought."
    );
  }

  warnIfAbsent(frame: Frame): void {
    // The project's hiera.yaml is hidden from such a role, which is written to work without one.
    if (this.#hierarchy.configs.length > 0 || this.host?.isRoleOnly) return;
    const beside = this.host === undefined ? "the manifest" : "the playbook or the manifest";
    this.#warn(frame, {
      severity: "warning",
      code: "hiera",
      message: "There is no hiera.yaml, so lookup gives its default.",
      hint: `Put one beside ${beside}. No other name is read, not even hiera.yml.`,
    });
  }

  async #find(key: string, search: SearchOptions, frame: Frame): Promise<Value | undefined> {
    if (search.override?.has(key)) return search.override.get(key);
    if (splitKey(key)[0] === LOOKUP_OPTIONS) return undefined;
    if (this.host?.isRoleOnly) await this.host.refuseProjectKey?.(splitKey(key)[0], frame);
    const keys = frame.lookups.filter((name) => !name.startsWith("\0"));
    refuseCycle(key, keys);
    const id = `${writeCompactJson(redacted(search.merge ?? null))} ${key}`;
    const isShared =
      !search.override && !search.defaults && keys.length === frame.lookups.length && !keys.includes(LOOKUP_OPTIONS);
    if (isShared && this.#results.has(id)) return this.#results.get(id);
    const result = await this.#search(key, search, frame);
    if (isShared) this.#results.set(id, result);
    return result;
  }

  async #search(key: string, search: SearchOptions, frame: Frame): Promise<Value | undefined> {
    const [root, ...parts] = splitKey(key);
    const path = parts.map((part) => (typeof part === "number" ? part : scalarText(part)));
    const { options, isSecret } = await this.#options.of(key, root, frame);
    const merge = search.merge ?? options?.merge ?? "first";
    const strategy = readStrategy(merge, search.merge === undefined ? options?.place : undefined);
    const explain = frame.lookups.length === 0 ? this.onStep : undefined;
    explain?.({
      kind: "search",
      key: root,
      config: this.#hierarchy.configs.map(({ file }) => file).join(" and "),
      merge: typeof merge === "string" ? merge : writeCompactJson(merge),
      from: mergeSource(search, options),
    });
    const inner = { ...frame, lookups: [...frame.lookups, key] };
    const merged = await this.#hierarchy.search(strategy, inner, async (source) => {
      const value = await this.#filler.valueIn(source, [root, ...path.map(String)], search, inner);
      explain?.({ kind: "location", source, value: value !== undefined && isSecret ? new Sensitive(value) : value });
      if (value === undefined || source.data === undefined) return value;
      if (!source.isPlugin && !source.isEncrypted) refuseCiphertext(source.data, root, path);
      if (options?.convertTo !== "Boolean")
        for (const warning of booleanWarnings(source.data, root, path, isSecret || frame.isSecret))
          this.#warn(frame, warning);
      return value;
    });
    const found = digInto(merged, parts, key);
    if (found === undefined) return undefined;
    const result = isSecret && !(found instanceof Deferred) ? new Sensitive(revealed(found)) : found;
    if (options?.convertTo === undefined || isSensitiveConversion(options.convertTo)) return result;
    // Numbers are checked before the conversion, since a changed spelling cannot be detected in text.
    return convert(this.#normalizeNumbers(result, frame), options);
  }

  #normalizeNumbers(value: Value, frame: Frame): Value {
    const known = isContainer(value) ? this.#normalized.get(value) : undefined;
    if (known !== undefined) return known;
    const normalized = asYamlReadsIt(value, (numeral, plain, isSecret) => {
      const files = this.#hierarchy.sources.map(({ data }) => data ?? null);
      const found = changedSpelling(numeral, plain, isSecret || frame.isSecret, files, frame.place());
      if (this.context.isForCloudFormation || this.host !== undefined) throw new KombustionError([found]);
      this.#warn(frame, found);
    });
    if (isContainer(value)) this.#normalized.set(value, normalized);
    return normalized;
  }

  /**
   * Records that a plugin's backend may have contributed. Results are cached, so this cannot be known for each call.
   */
  #notePlugins({ journal }: Frame): void {
    const source = this.#hierarchy.sources.find(({ isPlugin, location }) => isPlugin && location.exists);
    if (source !== undefined) journal.add({ kind: "plugin", label: `the backend ${source.level.backend}` });
  }
}

/** `keys` are those whose lookups wait for `key`. */
function refuseCycle(key: string, keys: readonly string[]): void {
  if (!keys.includes(key) && keys.length < DEEPEST_INTERPOLATION) return;
  const message = keys.includes(key)
    ? `Keys refer to each other in a cycle: ${[...keys.slice(keys.indexOf(key)), key].join(" -> ")}.`
    : `Keys refer to each other deeper than the limit of ${DEEPEST_INTERPOLATION}.`;
  throw failure("lookup-cycle", message, { hint: "Write one of the values out." });
}

function mergeSource(search: SearchOptions, options: KeyOptions | undefined): string {
  if (search.merge !== undefined) return "the merge argument";
  return options?.merge === undefined
    ? "the default"
    : `lookup_options.${options.entry} at ${formatPlace(options.place)}`;
}
