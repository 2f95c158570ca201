import { statSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { KombustionError, withPlace } from "../../diagnostics/diagnostic.js";
import { isMapping, type Mapping, type Value } from "../../documents/value.js";
import { FatalError } from "../call-budget.js";
import type { HieraConfig, HierarchyLevel } from "./config.js";
import type { Facts } from "./facts.js";
import { type LookupHost, type NamedValue, VariablePending } from "./host.js";
import { interpolate } from "./interpolate.js";
import { splitKey } from "./keys.js";
import {
  hostCalled,
  hostOwning,
  posingAs,
  refuseClimbing,
  refuseSecret,
  requireInPackage,
  requireOneName,
} from "./path-checks.js";
import type { DataLocation } from "./search.js";

export interface ResolvedLevel extends HierarchyLevel {
  readonly config: HieraConfig;
  readonly found: readonly DataLocation[];
  /** The names that nothing has a value for. */
  readonly unknown: ReadonlySet<string>;
}

/** A path or a URI with its names filled in. */
interface Filled {
  readonly text: string;
  /** The values in it that a host may have chosen, by name. */
  readonly untrusted: ReadonlyMap<string, Value>;
}

/** The item of `mapped_paths` that a path is filled for. */
type MappedItem = NamedValue & { readonly name: string };

/** Fills the facts and variables into one level, and matches its globs. */
export class LevelResolver {
  readonly #unknown = new Set<string>();

  constructor(
    private readonly level: HierarchyLevel,
    private readonly config: HieraConfig,
    private readonly facts: Facts,
    private readonly host: LookupHost | undefined,
    private readonly directory: string,
  ) {}

  async resolve(): Promise<ResolvedLevel> {
    const { level, config } = this;
    const { kind, written = [] } = level.locations ?? {};
    let { options } = level;
    const found = await this.#unlessUnavailable(async () => {
      options = (await interpolate(options, { fact: async (name) => (await this.#find(name))?.value })) as Mapping;
      const datadir = await this.#under({ text: config.folder, untrusted: new Map() }, level.datadir);
      if (kind === undefined) return [{ exists: true }];
      if (kind === "mapped_paths") return this.#mapped(datadir, written);
      const all: DataLocation[] = [];
      for (const one of written) {
        const locate = async (): Promise<DataLocation[]> => {
          if (kind.startsWith("glob")) return this.#matches(datadir, one);
          return [kind.startsWith("uri") ? await this.#uri(one) : this.#file(await this.#under(datadir, one), one)];
        };
        all.push(...(await this.#unlessUnavailable(locate)));
      }
      return all;
    });
    return { ...level, config, found, options, unknown: this.#unknown };
  }

  /** A fact that the host cannot be asked for fails only the searches that get as far as its location. */
  async #unlessUnavailable(locate: () => Promise<DataLocation[]>): Promise<DataLocation[]> {
    try {
      return await locate();
    } catch (thrown) {
      if (thrown instanceof VariablePending) return [{ exists: false }];
      const error = withPlace(thrown, this.level.place);
      const isUnavailable = error instanceof KombustionError && error.diagnostics[0]?.code === "unknown-fact";
      if (!isUnavailable || error instanceof FatalError) throw error;
      return [{ exists: false, blockedBy: error }];
    }
  }

  async #find(name: string, item?: MappedItem): Promise<NamedValue | undefined> {
    const override = item && new Map([[item.name, item.value]]);
    const found = await this.facts.find(name, { override, owner: this.config.owner, isInLevel: true });
    if (found === undefined) return void this.#unknown.add(name);
    refuseSecret(name, found.value);
    const isItem = item?.name === splitKey(name)[0].replace(/^::/, "");
    return isItem ? { ...found, isUntrusted: item.isUntrusted } : found;
  }

  async #fill(written: string, isGlob: boolean, item?: MappedItem): Promise<Filled> {
    const untrusted = new Map<string, Value>();
    const fact = async (name: string): Promise<Value | undefined> => {
      const found = await this.#find(name, item);
      if (found?.isUntrusted) untrusted.set(name, found.value);
      return found?.value;
    };
    const text = (await interpolate(written, { fact })) as string;
    refuseClimbing(written, text);
    for (const [name, value] of untrusted) requireOneName(name, value, isGlob);
    return { text, untrusted };
  }

  async #under(base: Filled, written: string, item?: MappedItem): Promise<Filled> {
    const { text, untrusted } = await this.#fill(written, false, item);
    if (isAbsolute(written)) return { text, untrusted };
    return { text: join(base.text, text), untrusted: new Map([...base.untrusted, ...untrusted]) };
  }

  async #mapped(datadir: Filled, [list = "", name = "", template = ""]: readonly string[]): Promise<DataLocation[]> {
    const { value, isUntrusted = false } = (await this.#find(list)) ?? {};
    const found: DataLocation[] = [];
    for (const item of itemsOf(value))
      found.push(this.#file(await this.#under(datadir, template, { name, value: item, isUntrusted }), template));
    return found;
  }

  async #matches(datadir: Filled, written: string): Promise<DataLocation[]> {
    const { alternatives, matchAmong, matchGlob } = await import("./glob.js");
    const filled = await this.#fill(written, true);
    const pattern = isAbsolute(written) ? filled.text : join(".", filled.text);
    const pathOf = (one: string): string => (isAbsolute(one) ? one : join(datadir.text, one));
    for (const one of alternatives(pattern)) this.#confine(pathOf(one));
    const { files, folder } = this.config;
    const matches = files
      ? matchAmong(
          pathOf(pattern),
          files.below(folder).map((one) => join(folder, one)),
        )
      : matchGlob(pattern, resolve(this.directory, datadir.text)).map(pathOf);
    if (matches.length === 0) return [{ path: join(datadir.text, pattern), written, exists: false }];
    const untrusted = new Map([...datadir.untrusted, ...filled.untrusted]);
    return matches.map((match) => this.#file({ text: match, untrusted }, written));
  }

  async #uri(written: string): Promise<DataLocation> {
    const filled = await this.#fill(written, false);
    this.#refusePosing(filled);
    return { uri: filled.text, written, exists: true };
  }

  #file(filled: Filled, written: string): DataLocation {
    const path = filled.text;
    this.#confine(path);
    const { files } = this.config;
    const exists = files ? files.has(path) && files.below(path).length === 0 : isFile(resolve(this.directory, path));
    if (exists) this.#refusePosing(filled);
    return { path, written, exists };
  }

  #confine(path: string): void {
    if (this.config.files !== undefined) requireInPackage(path, this.config.folder);
  }

  #refusePosing({ text, untrusted }: Filled): void {
    const { host, facts } = this;
    if (host === undefined || untrusted.size === 0) return;
    const stems = text.replace(/\.(e?ya?ml|json)$/, "").split("/");
    // A name may be put together, as in %{hostname}.%{domain}.
    const names = [...untrusted]
      .filter(([name, value]) => value !== "" && facts.isReportedName(name, value))
      .flatMap(([, value]) => [String(value), ...stems.filter((stem) => stem.startsWith(String(value)))]);
    const other = names.map((name) => hostCalled(name, host)).find(Boolean) ?? hostOwning(text, this.config, host);
    if (other !== undefined) throw posingAs(other, text);
  }
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch (error) {
    // A file in a folder that cannot be searched may hold the value, so it counts as existing and fails when it is
    // read.
    return (error as NodeJS.ErrnoException).code === "EACCES";
  }
}

function itemsOf(value: Value | undefined): Value[] {
  if (value === undefined || value === null || value === "") return [];
  return Array.isArray(value) ? value : isMapping(value) ? [...value] : [value];
}
