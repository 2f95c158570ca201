import { failure } from "../../diagnostics/diagnostic.js";
import { placeOf } from "../../documents/spans.js";
import { isMapping, type Mapping, type Value } from "../../documents/value.js";
import type { Frame } from "../frame.js";
import type { Hierarchy } from "./hierarchy.js";
import { readStrategy } from "./merge.js";
import {
  isSecretKey,
  optionWarnings,
  refuseMissedSecret,
  type SecretMark,
  secretEntries,
  secretMarks,
} from "./option-layers.js";
import { type KeyOptions, LOOKUP_OPTIONS, optionsFor } from "./options.js";
import type { DataSource } from "./sources.js";
import type { ValueFiller } from "./value-filler.js";
import type { Warn } from "./warn-once.js";

interface MergedOptions {
  readonly merged: Mapping;
  readonly secrets: ReadonlySet<string>;
  readonly marks: readonly SecretMark[];
}

/** Reads the `lookup_options` of all levels, once. */
export class OptionReader {
  #reading: Promise<MergedOptions> | undefined;

  constructor(
    private readonly hierarchy: Hierarchy,
    private readonly filler: ValueFiller,
    private readonly warn: Warn,
  ) {}

  /** `root` is the first part of `key`. */
  async of(key: string, root: string, frame: Frame): Promise<{ options: KeyOptions | undefined; isSecret: boolean }> {
    const { merged, secrets, marks } = await this.#all(frame);
    const options = optionsFor(root, merged);
    if (isSecretKey(root, secrets)) return { options, isSecret: true };
    if (marks.length > 0) refuseMissedSecret(root, marks, this.hierarchy.files);
    // A pattern such as ^.*password$ also covers a part of a key, such as db.password.
    return { options, isSecret: key !== root && isSecretKey(key, secrets) };
  }

  /** A lookup that runs while `lookup_options` are being read knows only which keys the files mark as Sensitive. */
  async #all(frame: Frame): Promise<MergedOptions> {
    if (frame.lookups.includes(LOOKUP_OPTIONS)) {
      await this.hierarchy.open(frame);
      const files = this.hierarchy.sources.filter(({ isPlugin }) => !isPlugin);
      const layers = await Promise.all(files.map((source) => source.get(LOOKUP_OPTIONS, frame)));
      return { merged: new Map(), secrets: secretEntries(layers), marks: [] };
    }
    this.#reading ??= this.#read({ ...frame, isSecret: false, lookups: [LOOKUP_OPTIONS] });
    return this.#reading;
  }

  async #read(frame: Frame): Promise<MergedOptions> {
    const layers: (Value | undefined)[] = [];
    const optionsIn = async (source: DataSource): Promise<Value | undefined> => {
      const value = await this.filler.valueIn(source, [LOOKUP_OPTIONS], {}, frame);
      layers.push(value);
      if (value === undefined || isMapping(value)) return value;
      throw failure("hiera", "lookup_options must be a map of keys.", {
        ...source.level.place,
        ...placeOf(source.data, [LOOKUP_OPTIONS]),
        hint: "Check its indentation, or remove it.",
      });
    };
    const merged = await this.hierarchy.search(readStrategy("hash"), frame, optionsIn, true);
    const { files } = this.hierarchy;
    for (const warning of optionWarnings(files)) this.warn(frame, warning);
    return { merged: (merged ?? new Map()) as Mapping, secrets: secretEntries(layers), marks: secretMarks(files) };
  }
}
