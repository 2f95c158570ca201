import type { Mapping, Value } from "../../documents/value.js";

export interface SearchOptions {
  /** Takes precedence over the merge in `lookup_options`. */
  readonly merge?: Value | undefined;
  /** Keys and variables that take precedence over all data and facts. */
  readonly override?: Mapping | undefined;
  /** Keys and variables for interpolation to fall back on. */
  readonly defaults?: Mapping | undefined;
}

/** One place where a level may have data. `path` and `uri` are both absent if the level names neither. */
export interface DataLocation {
  /** Relative to the working directory, unless it was written as absolute. */
  readonly path?: string;
  readonly uri?: string;
  readonly exists: boolean;
  /** The path, glob or URI as it is written in `hiera.yaml`. */
  readonly written?: string;
  /** Why the location cannot be worked out. It is thrown by a search that gets this far. */
  readonly blockedBy?: Error;
}

/** One step of a search, for `lookup --explain`. */
export type SearchStep =
  | {
      readonly kind: "search";
      readonly key: string;
      readonly config: string;
      readonly merge: string;
      /** Where the merge was chosen. */
      readonly from: string;
    }
  | {
      readonly kind: "location";
      readonly source: {
        readonly level: { readonly name: string; readonly backend: string };
        readonly location: DataLocation;
      };
      /** Undefined if the location lacks the key. Sensitive if the key is. */
      readonly value: Value | undefined;
    };
