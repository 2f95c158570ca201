import { failure } from "../../diagnostics/diagnostic.js";
import { Report } from "../../diagnostics/report.js";
import { describeKind, isMapping, type Mapping, mapping, Sensitive, type Value } from "../../documents/value.js";
import type { Frame } from "../frame.js";
import { callBackend } from "../plugin-call.js";
import { BUILT_IN_BACKENDS, EYAML, readDataFile } from "./data-files.js";
import type { ResolvedLevel } from "./locations.js";
import { LOOKUP_OPTIONS } from "./options.js";
import { scalarsAt } from "./scalars.js";
import type { DataLocation } from "./search.js";

/** The data of one level at one location. */
export class DataSource {
  /** All of the data, once a file or a `data_hash` backend has been read. */
  data: Mapping | undefined;
  #reading: Promise<Mapping> | undefined;
  readonly #hits = new Map<string, Value>();
  readonly #id: string;

  constructor(
    readonly level: ResolvedLevel,
    readonly location: DataLocation,
  ) {
    this.#id = `\0${level.name}\0${location.path ?? location.uri}`;
  }

  /** Whether a plugin's backend supplies the data. Such data is never interpolated. */
  get isPlugin(): boolean {
    return !BUILT_IN_BACKENDS.has(this.level.backend);
  }

  get isEncrypted(): boolean {
    return this.level.backend === EYAML;
  }

  /**
   * Undefined if the location lacks the key. A backend that itself looks something up does not see its own location.
   * `path` is the part of the value that is wanted, and so must be decrypted.
   */
  async get(key: string, frame: Frame, path: readonly string[] = []): Promise<Value | undefined> {
    const { exists, blockedBy } = this.location;
    if (blockedBy !== undefined && key !== LOOKUP_OPTIONS) throw blockedBy;
    if (!exists || frame.lookups.includes(this.#id)) return undefined;
    if (this.level.method === "data_hash" || !this.isPlugin) {
      this.#reading ??= this.#read({ ...frame, isSecret: false });
      this.data = await this.#reading;
      if (!this.isEncrypted || !mentionsEncryption(this.data, key)) return this.data.get(key);
      const { decryptEntry } = await import("./eyaml.js");
      return decryptEntry(this.data, key, path, this.level, frame.runtime.context.workspace);
    }
    const value = this.#hits.has(key) ? this.#hits.get(key) : await this.#call([key], frame);
    if (value !== undefined) this.#hits.set(key, value);
    return value;
  }

  async #read(frame: Frame): Promise<Mapping> {
    const { name, backend, method, place } = this.level;
    const { path } = this.location;
    const wanted = BUILT_IN_BACKENDS.get(backend) ?? method;
    if (wanted !== method)
      throw failure("hiera", `${backend} is a ${wanted} backend.`, { ...place, hint: `Name it under ${wanted}.` });
    if (!this.isPlugin && path === undefined) {
      throw failure("hiera", `The level ${name} names no file for ${backend}.`, {
        ...place,
        hint: "Give it a path or a glob.",
      });
    }
    const warnings = new Report();
    const data = this.isPlugin
      ? await this.#call([], frame)
      : readDataFile(frame.runtime.context.workspace, path as string, backend, warnings, this.level.config.files);
    for (const warning of warnings.diagnostics) frame.journal.report(warning);
    const content = data instanceof Sensitive ? data.unwrap() : data;
    if (isMapping(content))
      return data === content ? content : new Map(Array.from(content, ([key, value]) => [key, new Sensitive(value)]));
    const message = `${this.isPlugin ? `The backend ${backend} gave` : "The file holds"} ${describeKind(data)}, not a map of keys.`;
    if (this.isPlugin || (backend === "json_data" && data !== null))
      throw failure("hiera", message, this.isPlugin ? place : { file: path });
    if (data !== null)
      frame.journal.report({
        severity: "warning",
        code: "hiera",
        message,
        file: path,
        hint: "Write each as key: value.",
      });
    return new Map();
  }

  async #call(args: Value[], from: Frame): Promise<Value | undefined> {
    const { backend, method, options, place } = this.level;
    // The user named the backend in hiera.yaml, so it runs with its own grants, whoever started the lookup.
    const frame = {
      ...from,
      caller: undefined,
      machine: undefined,
      place: () => place,
      lookups: [...from.lookups, this.#id],
    };
    try {
      const member = await frame.runtime.catalogue.findMember("backends", backend);
      const { path, uri } = this.location;
      return await callBackend(member, method, [...args, new Map([...options, ...mapping({ path, uri })])], frame);
    } catch (error) {
      throw frame.runtime.located(error, frame);
    }
  }
}

const mentionsEncryption = (data: Mapping, key: string): boolean =>
  [...scalarsAt(data, key, [])].some(({ value }) => typeof value === "string" && value.includes("ENC["));
